<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is 512 KiB, and one 640x480 depth image is 600 KiB.
     The segment belongs to the sender, so give this profile to the camera driver too. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>images_in_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>images_on_the_network</transport_id>
      <type>UDPv4</type>
      <!-- Discovery on localhost tries this many ports, one for each process. -->
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="pig_weight" is_default_profile="true">
    <rtps>
      <!-- A sender keeps its images for a killed reader until that reader's lease runs out, and
           has little room for the others meanwhile. The default is 20 s. -->
      <builtin>
        <discovery_config>
          <leaseDuration><sec>3</sec></leaseDuration>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>images_in_memory</transport_id>
        <transport_id>images_on_the_network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
