"""The Fast DDS profile of a node. docs/network.md gives the reasons, and what a profile of your own needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile

from rclpy.utilities import get_rmw_implementation_identifier

from rig_nodes.ros.environment import DISCOVERY_RANGE, fast_dds_version, has_own_profile, profile_variable

_RECEIVE_BUFFER = 8 << 20  # bytes; Linux grants at most net.core.rmem_max
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com"><profiles>
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id><type>UDPv4</type>
      <receiveBufferSize>{buffer}</receiveBufferSize>
      <maxInitialPeersRange>100</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>large_segment</transport_id><type>SHM</type><segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="rig_nodes" is_default_profile="true"><rtps>
    <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
    <listenSocketBufferSize>{buffer}</listenSocketBufferSize>
    <builtin>
      <discovery_config>
        <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
      </discovery_config>
      {peers}
    </builtin>
    {transports}
  </rtps></participant>
  <data_writer profile_name="rig_nodes" is_default_profile="true">
    <times><{heartbeat}><sec>0</sec><nanosec>200000000</nanosec></{heartbeat}></times>
  </data_writer>
</profiles></dds>
"""
_LOOPBACK = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"


def _profile(loopback: bool, large_messages: bool) -> str:
    lists = ["metatrafficUnicastLocatorList", "initialPeersList"] if loopback else []
    names = ["loopback"] * loopback + ["large_segment"] * large_messages
    transports = "".join(f"<transport_id>{name}</transport_id>" for name in names)
    return _PROFILE.format(
        buffer=_RECEIVE_BUFFER,
        heartbeat="heartbeat_period" if fast_dds_version() > 2 else "heartbeatPeriod",
        peers="".join(f"<{name}>{_LOOPBACK}</{name}>" for name in lists),
        transports=f"<userTransports>{transports}</userTransports>" * bool(names)
        + "<useBuiltinTransports>false</useBuiltinTransports>" * loopback,
    )


@contextmanager
def transport_profile(large_messages: bool = False) -> Iterator[None]:
    """Start ROS and make the first node inside this. Another middleware, or a user's profile, is left be."""
    if "fastrtps" not in get_rmw_implementation_identifier() or has_own_profile():
        yield
        return
    loopback = os.environ.get(DISCOVERY_RANGE) == "LOCALHOST" and not os.environ.get("ROS_STATIC_PEERS")
    # A Fast DDS that rejects the profile would be left open to the network, so only tried ones get this.
    loopback &= os.environ.get("ROS_DISTRO", "") in ("", "jazzy", "kilted")
    with NamedTemporaryFile("w", prefix="rig_profile_", suffix=".xml") as file:
        print(_profile(loopback, large_messages), file=file, flush=True)
        os.environ[profile_variable()] = file.name
        if loopback:  # ROS would add transports of its own, which listen on every interface
            os.environ[DISCOVERY_RANGE] = "SYSTEM_DEFAULT"
        try:
            yield
        finally:
            del os.environ[profile_variable()]
            if loopback:
                os.environ[DISCOVERY_RANGE] = "LOCALHOST"
