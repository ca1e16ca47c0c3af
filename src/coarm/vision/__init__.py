"""Camera files, calibration, markers and heightmaps."""
