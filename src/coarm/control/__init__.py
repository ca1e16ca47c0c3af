"""Moving a robot: checks before motion, and the control loop."""
