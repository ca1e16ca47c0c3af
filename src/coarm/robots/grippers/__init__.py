"""Real grippers, each behind `coarm.robots.protocol.Gripper`."""
