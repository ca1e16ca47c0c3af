"""`ur://`: a UR controller through the `ur_rtde` library."""
