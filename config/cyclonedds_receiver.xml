<?xml version="1.0" encoding="UTF-8"?>
<!--
  Cyclone DDS settings for a process that RECEIVES large images or clouds. See docs/recipes.md.
  Linux grants no more than net.core.rmem_max. With "max" Cyclone takes what it gets;
  with "min" it would refuse to start.
-->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain Id="any">
    <Internal>
      <SocketReceiveBufferSize max="4194304B"/>
    </Internal>
  </Domain>
</CycloneDDS>
