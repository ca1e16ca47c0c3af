"""How true and how fast heightmaps are: python benchmarks/cameras_heightmap.py"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from camera_scenes import SQUARE, WIDE, random_boxes, random_view, table_with, true_heights

from coarm.physics.camera import RayCamera
from coarm.vision.heightmap import make_heightmap
from coarm.vision.intrinsics import Intrinsics


def accuracy(noisy):
    errors = []
    for seed in range(1000, 1030):
        rng = np.random.default_rng(seed)
        boxes, view = random_boxes(rng), random_view(rng)
        frame = RayCamera(WIDE, baseline=0.015).render(*table_with(boxes), view, rng if noisy else None)
        maps, (truth, away) = make_heightmap(frame, view, SQUARE), true_heights(boxes)
        errors.append(1000 * np.abs(maps.heights - truth)[away & maps.seen])
    errors = np.concatenate(errors)
    print(
        f"{'with' if noisy else 'without'} noise and holes, {len(errors):,} cells: "
        f"{np.mean(errors <= 1):.2%} within 1 mm, rms {np.sqrt(np.mean(errors**2)):.2f} mm, "
        f"worst {errors.max():.2f} mm"
    )


def speed(width, height):
    rng, focal = np.random.default_rng(0), WIDE.fx * height / 480
    lens = Intrinsics(focal, focal, width / 2, height / 2, WIDE.distortion, width, height)
    view = random_view(rng)
    frame = RayCamera(lens).render(*table_with(random_boxes(rng)), view, rng)
    times = []
    for _ in range(31):
        start = time.perf_counter()
        make_heightmap(frame, view, SQUARE)
        times.append(1000 * (time.perf_counter() - start))
    low, median, high = np.percentile(times[1:], [0, 50, 100])
    print(
        f"{width}x{height}: {median:.1f} ms ({low:.1f} to {high:.1f}), "
        f"{1e6 * median / (width * height):.1f} ns a pixel"
    )


if __name__ == "__main__":
    for size in ((640, 480), (1280, 720), (1920, 1080), (3840, 2160)):
        speed(*size)
    accuracy(noisy=False)
    accuracy(noisy=True)
