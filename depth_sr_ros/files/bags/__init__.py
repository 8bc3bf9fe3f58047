"""Reading MCAP, sqlite3 and ROS 1 bags, and writing ROS 2 bags, without ROS."""
