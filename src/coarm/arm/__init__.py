"""UR models, factory calibration, kinematics, collision shapes and the motion limiter."""
