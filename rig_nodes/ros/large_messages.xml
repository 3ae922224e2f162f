<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's own shared-memory segment is 512 kB, so a larger message overwrites itself on its way out.
     This adds a larger segment and nothing else: ROS_AUTOMATIC_DISCOVERY_RANGE still decides who is found. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_segment</transport_id>
        <type>SHM</type>
        <segment_size>16777216</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_messages" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_segment</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
