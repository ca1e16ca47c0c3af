"""The simulated agents beside a real one. They practise while the arm moves."""

import pickle
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import replace

import jax
import numpy as np
from jaxtyping import PyTree

from coarm.learn.pick.fit import CellFit
from coarm.progress import say
from coarm.training.members import all_finite
from coarm.training.picking import PickDriver

Ask = Callable[[bytes], Future]  # of what `Partner.practise` returns


class Partner:
    """Only weights and the fit come in, and only weights go out, as plain bytes."""

    def __init__(self, new_driver: Callable[[int], PickDriver], agent: int) -> None:
        self._driver = new_driver(agent)
        self._learner, self._scenes = self._driver.learner, self._driver.practice.settings

    def practise(self, request: bytes) -> bytes:
        shared, fit, number = pickle.loads(request)
        driver = self._driver
        driver.state = driver.state._replace(**shared)
        if fit is not None:
            self._simulate(fit)
        driver.advance(number, number + 1)
        return pickle.dumps(shared_part(driver.state))

    def _simulate(self, fit: CellFit) -> None:
        """The camera's shift and the colours that leak stay with the real agent, which corrects for them."""
        cup = self._scenes.cup.resized(float(fit.cup_radius), float(fit.give))
        scenes = replace(self._scenes, cup=cup, camera=replace(self._scenes.camera, ripple=float(fit.ripple)))
        self._driver.learner = self._learner.with_fit(fit)
        self._driver.practice.change_to(scenes, replace(self._learner.policy_of(None, fit).eye, shift=(0, 0)))


class Partners:
    """`shared[k]` is the latest of partner k. One that is late or dead is left out of a mixing."""

    def __init__(self, asks: dict[int, Ask], shared: PyTree) -> None:
        self._asks, self.shared = dict(asks), dict.fromkeys(asks, shared)
        self._busy: dict[int, Future] = {}
        self.rounds = dict.fromkeys(asks, 0)

    def start(self, fit: CellFit | None, number: int) -> None:
        for agent in self._asks.keys() - self._busy.keys():
            try:
                self._busy[agent] = self._asks[agent](pickle.dumps((self.shared[agent], fit, number)))
            except BrokenExecutor as error:
                self._drop(agent, error)

    def collect(self, patience: float) -> set[int]:
        """Those that have finished since `start`."""
        wait(self._busy.values(), patience)
        done = {agent: self._busy.pop(agent) for agent, work in list(self._busy.items()) if work.done()}
        for agent, work in done.items():
            if work.exception() is None and all_finite(shared := pickle.loads(work.result())):
                self.shared[agent] = shared
                self.rounds[agent] += 1
            else:
                self._drop(agent, work.exception() or "its weights are not finite")
        return done.keys() & self._asks.keys()

    def _drop(self, agent: int, why: object) -> None:
        say(f"Partner {agent} has died, and the others go on without it: {' '.join(str(why).split())[:200]}")
        del self._asks[agent]


def shared_part(state: PyTree) -> dict[str, PyTree]:
    return jax.tree.map(np.array, {"weights": state.weights, "moments": state.moments})
