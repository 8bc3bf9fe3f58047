"""Each node's settings and its work, messages in and messages out, without rclpy."""
