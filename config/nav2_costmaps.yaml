# Costmap layers for upsampled/obstacles, to merge into your nav2 parameters. See docs/recipes.md.
# The numbers suit a level camera 0.3 m above the floor, on a robot at most 1.5 m tall.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: ["voxel_layer", "depth_layer", "inflation_layer"]  # nav2's own list, with ours added
      depth_layer:
        plugin: "nav2_costmap_2d::VoxelLayer"
        origin_z: 0.0
        z_resolution: 0.1
        z_voxels: 16  # the most that nav2 allows; the camera must be inside the grid
        mark_threshold: 0  # one voxel marks its cell, so a cable counts
        max_obstacle_height: 1.5
        observation_sources: depth_mark depth_clear
        depth_mark:
          topic: /upsampled/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.03
          max_obstacle_height: 1.5
          obstacle_max_range: 2.5
          expected_update_rate: 0.5  # seconds, despite its name
        depth_clear:
          topic: /upsampled/obstacles
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0  # rays to the floor and to the sky clear too
          max_obstacle_height: 100.0
          raytrace_min_range: 0.7  # nearer than this, the camera cannot see the floor
          raytrace_max_range: 3.0

global_costmap:
  global_costmap:
    ros__parameters:
      plugins: ["static_layer", "obstacle_layer", "depth_layer", "inflation_layer"]
      depth_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        max_obstacle_height: 1.5
        observation_sources: depth_mark depth_clear
        depth_mark:
          topic: /upsampled/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.03
          max_obstacle_height: 1.5
          obstacle_max_range: 2.5
          expected_update_rate: 0.5
        depth_clear:
          topic: /upsampled/obstacles
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          raytrace_min_range: 0.7
          raytrace_max_range: 3.0
