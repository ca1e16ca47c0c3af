"""The picking figures in docs/picking.md, on seeds that nothing was tuned on.

python benchmarks/pick.py attempts [SEED ...]   attempts to 97% on cubes
python benchmarks/pick.py resnet [SECONDS]      time to 90% on cubes, against the ResNet preset
python benchmarks/pick.py latency RUN           from a 640x480 frame to a pick
"""

import sys
import time

import jax
import numpy as np

from coarm.physics.suction import Cup
from coarm.runs.folder import Run
from coarm.tasks.pick.picks import ranked_picks
from coarm.tasks.pick.play import LEAST_CLEARED, Exam, by_score
from coarm.tasks.pick.scenes import SceneSettings
from coarm.tasks.pick.view import look, survey
from coarm.training.pick_settings import PickSettings
from coarm.training.picking import agent_driver
from coarm.workflows.pick_policy import pick_policy

CUBES = SceneSettings("cubes")
EXAM_SEED = 2001


class Hopeless(Exception):
    pass


def passes(driver, exam, rate, attempts):
    """The rates if they pass. It gives up once there are too many failures for that."""
    policy, failures = driver.learner.policy(driver.state.weights), 0

    def picker(scene):
        nonlocal failures
        made = 0
        for made, outcome in enumerate(by_score(policy, policy.eye)(scene), start=1):  # noqa: B007
            failures += not outcome.lifted
            if failures > (1 - rate) * (attempts + 12):
                raise Hopeless
            yield outcome
        if not made:
            raise Hopeless

    try:
        rates = exam.take(picker, attempts)
    except Hopeless:
        return None
    return rates if rates.success_rate >= rate and rates.cleared_rate >= LEAST_CLEARED else None


def attempts(*seeds):
    exam = Exam(CUBES, EXAM_SEED)
    for seed in map(int, seeds or range(110, 120)):
        driver, done = (
            agent_driver(PickSettings.model_validate({"objects": "cubes", "seed": seed}), CUBES, 0),
            0,
        )
        for stop in (20, 40, 60, 90, 120, 150, 300):
            driver.advance(done, stop)
            done = stop
            if rates := passes(driver, exam, 0.97, 500):
                break
        print(f"seed {seed}: {done} attempts, {rates}, {driver.check()}", flush=True)


def resnet(most_seconds=600):
    """In CPU seconds. Compiling counts, and the checks do not. ResNet-18 is the quicker trunk."""
    exam, ours = Exam(CUBES, EXAM_SEED), {"objects": "cubes"}
    for stated, every in ((ours, 10), ({"preset": "centre", "learner": {"network": "resnet18"}}, 30)):
        settings = PickSettings.model_validate(stated | {"seed": 100})
        driver, done, seconds, rates = agent_driver(settings, CUBES, 0), 0, 0.0, None
        while not rates and seconds < float(most_seconds) and done < settings.attempts:
            began = time.process_time()
            driver.advance(done, done + every)
            jax.block_until_ready(driver.state)
            done, seconds = done + every, seconds + time.process_time() - began
            rates = passes(driver, exam, 0.9, 100)
            print(
                f"{settings.learner.network}: {done} attempts, {seconds:.1f} s, {rates}, {driver.check()}",
                flush=True,
            )


def latency(run):
    policy, exam, times = pick_policy(Run.open(run)), Exam(SceneSettings(), EXAM_SEED), []
    for scene in map(exam.scene, range(41)):
        frame, began = scene.photograph(), time.perf_counter()
        view = survey(*look(frame, scene.base_from_camera, scene.zone), Cup().radius)
        next(ranked_picks(view, policy(view), Cup()))
        times.append(1000 * (time.perf_counter() - began))
    print(f"median {np.median(times[1:]):.1f} ms, worst {max(times[1:]):.1f} ms, over 40 full scenes")


if __name__ == "__main__":
    {"attempts": attempts, "resnet": resnet, "latency": latency}[sys.argv[1]](*sys.argv[2:])
