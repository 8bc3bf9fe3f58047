<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS profile for a process that RECEIVES images or clouds from another host. See docs/recipes.md.
  Linux grants no more than net.core.rmem_max.
-->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="receiver" is_default_profile="true">
      <rtps>
        <listenSocketBufferSize>4194304</listenSocketBufferSize> <!-- 4 MiB -->
      </rtps>
    </participant>
  </profiles>
</dds>
