"""One `Camera` protocol over files, webcams, RealSense, Azure Kinect, ROS 2 and the simulated camera."""

from coarm.robots.cameras.protocol import Camera, live_frames
from coarm.robots.cameras.sources import open_camera

__all__ = ["Camera", "live_frames", "open_camera"]
