<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's profile for the RViz of a scene. A node that starts can miss the answer to its first
     announcement, and then knows nothing of RViz until RViz's next one, which by default takes 3 s. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="viewer" is_default_profile="true">
      <rtps>
        <builtin>
          <discovery_config>
            <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
