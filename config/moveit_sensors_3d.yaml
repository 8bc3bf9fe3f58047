# MoveIt's octomap from upsampled/obstacles: use as your MoveIt package's config/sensors_3d.yaml.
# See docs/recipes.md.
octomap_resolution: 0.025
sensors:
  - depth_sr
depth_sr:  # MoveIt leaves the sensor out if any of these is missing
  sensor_plugin: occupancy_map_monitor/PointCloudOctomapUpdater
  point_cloud_topic: /upsampled/obstacles
  max_range: 2.0
  point_subsample: 1  # the cloud is thinned already, and more would skip thin objects
  padding_offset: 0.03
  padding_scale: 1.0
  max_update_rate: 5.0
  filtered_cloud_topic: filtered_cloud
