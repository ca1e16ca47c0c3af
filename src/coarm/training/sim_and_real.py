"""One real agent and its simulated partners. A round is one real attempt, and ends with a mixing."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PyTree

from coarm.compiling import jit
from coarm.consensus.exchange import Consensus, consensus_error
from coarm.errors import CoarmError
from coarm.learn.pick.policy import PickPolicy
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.real import CUT_SHORT, MOST_CUT_SHORT, RealAttempt, RealCell
from coarm.tasks.pick.sight import Attempt
from coarm.training.members import all_finite, row_of, stacked
from coarm.training.partners import Partners, shared_part
from coarm.training.real_agent import RealAgent
from coarm.training.real_journal import Journal
from coarm.training.real_keeper import Keeper

FAILURES_IN_A_ROW = 20
_EMPTY_LOOKS, _REFILLS = 2, 3  # in a row


class SimAndReal:
    def __init__(
        self,
        agent: RealAgent,
        partners: Partners,
        consensus: Consensus | None,
        journal: Journal,
        rounds: int,
        seed: int,
    ) -> None:
        self.agent, self.partners, self.journal = agent, partners, journal
        self._consensus, self._rounds, self._seed = consensus, rounds, seed
        self._mix_all = consensus and jit(consensus.mix_all)
        self.keeper = Keeper(self._latest())
        self.first_policy = agent.learner.policy_of(self.keeper.state["best"]["weights"])
        self.history: list[tuple[bool, bool]] = []  # lifted and greedy
        self._in_a_row = 0

    @property
    def greedy_lifts(self) -> list[bool]:
        return [lifted for lifted, greedy in self.history if greedy]

    @property
    def has_gone_back(self) -> bool:
        return self.keeper.prefers_best(self.greedy_lifts, self._latest())

    def policy(self) -> PickPolicy:
        """The latest, unless an earlier one did clearly better."""
        return self.agent.learner.policy_of(
            **(self.keeper.state["best"] if self.has_gone_back else self._latest())
        )

    def with_agent(self, agent: RealAgent) -> "SimAndReal":
        return SimAndReal(agent, self.partners, self._consensus, self.journal, self._rounds, self._seed)

    def advance(self, cell: RealCell, patience: float = 0.0, zero_shot: bool = False) -> None:
        """`patience` is how long to wait for the partners: not at all, where an arm would wait too.

        With `zero_shot` the first policy picks, to show where learning began.
        """
        number = len(self.history)
        random = np.random.default_rng([self._seed, 8, number])
        self.partners.start(self.agent.fit, number)
        policy = self.first_policy if zero_shot else self.agent.policy()
        explores = random.random() < np.interp(number / self._rounds, (0, 1), policy.settings.explore)
        self._attempt(cell, policy, bool(explores) and not zero_shot, random)
        self.agent.take_in([attempt := self.journal[number]])
        self._learn(attempt)
        self.mix(self.partners.collect(patience), number)
        if not all_finite(self.agent.state.weights):
            raise CoarmError("learning has turned to NaN. Lower real.learner.learning_rate.")
        self._in_a_row = 0 if self.history[-1][0] else self._in_a_row + 1
        if self._in_a_row == FAILURES_IN_A_ROW:
            raise CoarmError(self._what_to_check())

    def mix(self, ready: set[int], number: int) -> None:
        if not (self._consensus and self._mix_all):
            return
        rule, own = self._consensus.rule, self.agent.state
        states = {0: own} | {agent: own._replace(**shared) for agent, shared in self.partners.shared.items()}
        messages = stacked([rule.message(state) for state in states.values()])
        for rows in jax.tree.leaves(messages):
            rows[list(states.keys() - ready - {0})] = np.nan  # which the mixing takes for no message
        mixed = jax.device_get(self._mix_all(messages, number))
        self.agent.state = rule.take_in(own, jax.tree.map(jnp.array, row_of(mixed, 0)))
        for agent in ready:
            self.partners.shared[agent] = shared_part(rule.take_in(states[agent], row_of(mixed, agent)))

    def consensus_error(self) -> float:
        others = [shared["weights"] for shared in self.partners.shared.values()]
        return consensus_error(stacked([self.agent.state.weights, *others]))

    def snapshot(self) -> PyTree:
        """Without any attempt: the journal has those."""
        updates = np.asarray(self.agent.state.private["updates"])
        return {"shared": shared_part(self.agent.state), "updates": updates, "kept": self.keeper.state}

    def restore(self, snapshot: PyTree, learned: int) -> None:
        """The snapshot knew `learned` attempts. Any later ones in the journal are learned now."""
        state = self.agent.state._replace(**jax.tree.map(jnp.array, snapshot["shared"]))
        self.agent.state = state._replace(private=state.private | {"updates": jnp.array(snapshot["updates"])})
        self.keeper.state = snapshot["kept"]
        self.partners.shared = dict.fromkeys(self.partners.shared, snapshot["shared"])
        self.agent.take_in(self.journal[number] for number in range(len(self.journal)))
        for number in range(len(self.journal)):
            self._learn(self.journal[number], is_new=number >= learned)

    def _attempt(
        self, cell: RealCell, policy: PickPolicy, explores: bool, random: np.random.Generator
    ) -> None:
        eye, made, in_vain = policy.eye, len(self.journal), {"looks": 0, "moves": 0}
        while len(self.journal) == made:
            view, greedy = cell.look(eye), np.empty(0, bool)
            picks, greedy = (
                self.agent.picks(view, policy, explores, random) if len(view.cells) else (iter(()), greedy)
            )
            has_moved = cell.attempt(view, picks, self._recorder(view, eye.shift, greedy))
            in_vain["moves" if has_moved else "looks"] += len(self.journal) == made
            if in_vain["moves"] == MOST_CUT_SHORT:
                raise CoarmError(CUT_SHORT)
            if in_vain["looks"] > _EMPTY_LOOKS * _REFILLS:
                raise CoarmError(
                    f"after {_REFILLS} refills, there is still no face for the cup within the arm's reach."
                )
            explores = False
            if not has_moved and in_vain["looks"] % _EMPTY_LOOKS == 0:
                cell.refill()

    def _recorder(
        self, view: PyTree, shift: tuple[float, float], greedy: np.ndarray
    ) -> Callable[[Pick, Attempt], None]:
        def record(pick: Pick, outcome: Attempt) -> None:
            sealed, lifted, chosen = map(bool, (outcome.sealed, outcome.lifted, greedy[pick.index]))
            self.journal.append(RealAttempt(view, shift, pick, sealed, lifted, chosen))

        return record

    def _learn(self, attempt: RealAttempt, is_new: bool = True) -> None:
        seed = np.random.default_rng([self._seed, 9, len(self.history)]).integers(2**32, dtype=np.uint32)
        self.history.append((attempt.lifted, attempt.greedy))
        self.agent.learn(attempt, seed, only_keep=not is_new)
        if attempt.greedy and is_new:
            self.keeper.note(self.greedy_lifts, self._latest())

    def _latest(self) -> dict[str, PyTree]:
        return {"weights": self.agent.policy().weights, "fit": self.agent.fit}

    def _what_to_check(self) -> str:
        last = range(len(self.journal) - FAILURES_IN_A_ROW, len(self.journal))
        sealed = sum(self.journal[number].sealed for number in last)
        advice = (
            "the objects' weight against pick.cup_force, the cup for wear, and the vacuum's level"
            if sealed > FAILURES_IN_A_ROW / 2
            else "the vacuum and its grip detection (robot.gripper), the hose and the cup for leaks, "
            "tool.tcp, and the camera's pose (`coarm calibrate table`)"
        )
        return f"{FAILURES_IN_A_ROW} attempts in a row failed, and {sealed} of them sealed. Check {advice}."
