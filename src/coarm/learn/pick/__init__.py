"""Q maps for suction picking, and how they learn from attempts."""
