"""`ros2://`: UR's ROS 2 driver, through the `rclpy` of the user's own ROS installation."""
