"""Putting a sim-and-real team together."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from coarm.consensus.exchange import Consensus
from coarm.tasks.pick.picks import pick_at
from coarm.tasks.pick.real import RealAttempt
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.view import View, Zone
from coarm.training.partner_hosts import in_a_process, on_ray, on_threads
from coarm.training.partners import Partners, shared_part
from coarm.training.pick_settings import PickSettings
from coarm.training.picking import PickDriver, practice_for
from coarm.training.real_agent import RealAgent
from coarm.training.real_journal import Journal
from coarm.training.real_start import Start
from coarm.training.sim_and_real import SimAndReal

_PARTNER_STREAMS = 2000  # partners see none of the scenes that the network was trained on


def new_agent(start: Start, settings: PickSettings, scenes: SceneSettings, zone: Zone) -> RealAgent:
    """`scenes` are as the cell file states them. It compiles now, so that no arm waits."""
    assert settings.real is not None
    policy, random = start.learner.policy_of(start.weights), np.random.default_rng(0)
    like = Scene(replace(scenes, objects="cubes", layout="stacked", count=1, zone=zone), random).view(
        eye=policy.eye
    )
    agent, spare = (
        RealAgent(start, like, scenes.cup, settings.attempts, settings.real.fit) for _ in range(2)
    )
    _try_out(spare, like, scenes)
    return agent


@contextmanager
def real_team(
    agent: RealAgent,
    start: Start,
    settings: PickSettings,
    scenes: SceneSettings,
    consensus: Consensus | None,
    journal: Journal,
    ray: str | None = None,
) -> Iterator[SimAndReal]:
    new_partner = functools.partial(_partner, start, settings, scenes, len(journal))
    here = on_threads if settings.real and settings.real.is_stand_in else in_a_process
    with (functools.partial(on_ray, ray) if ray else here)(new_partner, settings.consensus.agents) as asks:
        partners = Partners(asks, shared_part(agent.state))
        team = SimAndReal(agent, partners, consensus, journal, settings.attempts, settings.seed)
        team.mix(set(), 0)  # with nobody, which only compiles
        yield team


def _partner(
    start: Start, settings: PickSettings, scenes: SceneSettings, made: int, agent: int
) -> PickDriver:
    assert settings.real is not None
    practice = practice_for(settings, start.learner, scenes, _PARTNER_STREAMS * (made + 1) + agent)
    state = start.state(practice.view(), settings.attempts)
    driver = PickDriver(start.learner, practice, settings.attempts, settings.seed, agent, state=state)
    driver.touches = min(driver.touches, settings.real.partner_attempts - 1)
    return driver


def _try_out(agent: RealAgent, view: View, scenes: SceneSettings) -> None:
    if len(view.cells):
        agent.policy().judge(view)
        agent.learn(
            RealAttempt(view, (0.0, 0.0), pick_at(view, 0, scenes.cup), True, True, True), np.uint32(0)
        )
        agent.policy().judge(view)
