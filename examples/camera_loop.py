"""Picks from your own camera loop. Nothing moves.

usage: python examples/camera_loop.py PICK_RUN CAMERA [FRAMES]

CAMERA is realsense://, kinect://, ros2://NAMESPACE, or a folder from `coarm capture`.
"""

import sys

import coarm

run, source, frames = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 10

# With cell= or pose=, positions are in the robot's base frame. Without, they are in the camera's.
picker = coarm.Picker(run)

with coarm.open_camera(source) as camera:
    for _ in range(frames):
        # With a camera library of your own, in place of this line:
        #   lens = coarm.Intrinsics(fx=615, fy=615, cx=320, cy=240)
        #   frame = coarm.Frame.from_arrays(depth, lens, color=rgb, depth_unit=0.001)
        frame = camera.capture()
        if picks := picker(frame):
            best = picks[0]
            print(f"pixel {best.pixel}, position {best.position.round(3)}, normal {best.normal.round(2)}")
        else:
            print("nothing to pick")
