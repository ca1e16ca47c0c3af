"""The team and its parts, in cells that do what each test needs."""

import pickle
from concurrent.futures import Future

import jax
import numpy as np
import pytest
from piles import trained

from coarm.consensus.exchange import Consensus
from coarm.errors import CoarmError, InputError
from coarm.runs.folder import Run
from coarm.tasks.pick.scenes import Scene, SceneSettings, close_up
from coarm.tasks.pick.sight import Attempt
from coarm.training.partners import Partners, shared_part
from coarm.training.pick_settings import PickSettings
from coarm.training.real_journal import Journal
from coarm.training.real_keeper import BLOCK
from coarm.training.real_start import inherit, read_start
from coarm.training.real_team import new_agent
from coarm.training.settings import merged
from coarm.training.sim_and_real import SimAndReal
from coarm.workflows.real_options import inherited

SCENES = close_up(SceneSettings("cubes", count=3))
CUT_SHORT = None


class Scripted:
    """A cell whose attempts end as listed."""

    cup = SCENES.cup

    def __init__(self, *outcomes):
        self.outcomes, self.refills, self.views = list(outcomes), 0, {}

    def look(self, eye):
        if not self.views:
            self.views[0] = Scene(SCENES, np.random.default_rng(0)).view(256, eye)
        return self.views[0]

    def attempt(self, view, picks, record):
        if not self.outcomes:
            return False
        if (lifted := self.outcomes.pop(0)) is not CUT_SHORT:
            record(next(picks), Attempt(lifted, lifted, np.nan, np.nan))
        return True

    def refill(self):
        self.refills += 1


@pytest.fixture
def team_of(tmp_path_factory, tmp_path):
    source, run = Run.open(trained(tmp_path_factory).run), Run(tmp_path, "pick", 0)
    inherit(source, run)

    def make(asks=None):
        stated = {"consensus": {"agents": 1 + len(asks or {})}, "real": {"address": "bench", "fit": False}}
        stated["real"]["learner"] = {"explore": (0, 0), "least_chance": 0.0, "updates": 2}
        settings = PickSettings.model_validate(merged(inherited(source), stated))
        agent = new_agent(read_start(run, settings, 0.012), settings, SCENES, SCENES.zone)
        consensus = asks and Consensus(settings.consensus.build_graph(), settings.consensus.build_rule(None))
        return SimAndReal(
            agent, Partners(asks or {}, shared_part(agent.state)), consensus, Journal(tmp_path), 99, 0
        )

    return make


def flat(tree):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(tree)])


def answering(change):
    def ask(request):
        answer = Future()
        try:
            answer.set_result(pickle.dumps(jax.tree.map(change, pickle.loads(request)[0])))
        except ZeroDivisionError as error:
            answer.set_exception(error)
        return answer

    return ask


def test_an_attempt_that_was_cut_short_is_not_learned(team_of):
    team = team_of()
    team.advance(Scripted(CUT_SHORT, CUT_SHORT, True))
    assert (team.history, len(team.journal)) == ([(True, True)], 1)
    with pytest.raises(CoarmError, match="cut short"):
        team.advance(Scripted(*[CUT_SHORT] * 9))
    assert len(team.history) == len(team.journal) == 1


def test_an_attempt_is_on_disk_even_if_a_fault_follows_the_lift(team_of, tmp_path):
    class Stops(Scripted):
        def attempt(self, *arguments):
            super().attempt(*arguments)
            raise CoarmError("a protective stop")

    team = team_of()
    before = team.snapshot()
    with pytest.raises(CoarmError, match="protective"):
        team.advance(Stops(False))
    resumed = team_of()
    resumed.restore(before, learned=0)
    assert resumed.history == [(False, True)]
    assert np.abs(flat(resumed.snapshot()["shared"]) - flat(before["shared"])).max() > 0
    (tmp_path / "attempts" / "00001.safetensors").rename(tmp_path / "attempts" / "00002.safetensors")
    with pytest.raises(InputError, match=r"00001\.safetensors: is missing"):
        Journal(tmp_path)


def test_the_arm_goes_on_past_dead_and_hung_partners_and_mixes_with_the_rest(team_of, capfd):
    faulty = {1: answering(lambda _: 1 / 0), 2: lambda _: Future(), 4: answering(lambda leaf: leaf * np.nan)}
    team = team_of(faulty | {3: answering(lambda leaf: leaf + 1)})  # on a ring, 3 is no neighbour of 0
    before = flat(team.agent.state.weights)
    team.advance(Scripted(True))
    assert np.abs(flat(team.agent.state.weights) - before).max() < 0.1
    assert "Partner 1 has died" in (said := capfd.readouterr().err) and "Partner 4 has died" in said

    team = team_of({1: answering(lambda leaf: leaf + 1), 2: lambda _: Future()})
    team.advance(Scripted(True))
    assert np.mean(flat(team.agent.state.weights) - before) == pytest.approx(1 / 3, abs=0.01)


def test_twenty_failures_in_a_row_stop_it_and_the_best_policy_is_kept(team_of):
    team, cell = team_of(), Scripted(*[True] * BLOCK, *[False] * 30)
    for number in range(1, BLOCK + 1):
        team.advance(cell)
        if number == BLOCK // 2:
            best = flat(team.policy().weights)
    assert not team.has_gone_back
    with pytest.raises(CoarmError, match=r"20 attempts in a row failed.*vacuum.*camera"):
        while True:
            team.advance(cell)
    assert (len(team.history), team.has_gone_back) == (BLOCK + 20, True)
    np.testing.assert_array_equal(flat(team.policy().weights), best)
    view = cell.views[0]
    assert team.agent.policy().judge(view)[0].max() < team.policy().judge(view)[0].max()


def test_with_nothing_to_pick_it_asks_for_refills_and_then_gives_up(team_of):
    cell = Scripted()
    with pytest.raises(CoarmError, match="after 3 refills"):
        team_of().advance(cell)
    assert cell.refills == 3


def test_after_a_greedy_failure_it_tries_another_object(team_of):
    team, cell = team_of(), Scripted(False, False)
    team.advance(cell)
    team.advance(cell)
    bench, picks = Scene(SCENES, np.random.default_rng(0)).bench, (team.journal[0].pick, team.journal[1].pick)
    assert len({bench.touch(pick.position, pick.normal).body for pick in picks}) == 2
