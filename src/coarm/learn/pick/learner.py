"""Q-learning on the tried cell of each attempt, with replay."""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit, new_key
from coarm.learn.optimiser import adam_step, new_moments
from coarm.learn.pick.fit import CellFit
from coarm.learn.pick.heads import Heads, QNetwork
from coarm.learn.pick.objectives import outcome_loss, reward
from coarm.learn.pick.policy import PickPolicy
from coarm.learn.pick.resnet import ResNetPair
from coarm.learn.pick.settings import QSettings
from coarm.learn.pick.spokes import SpokeNetwork
from coarm.learn.protocol import LearnerState
from coarm.tasks.pick.sight import Attempt, Sight, cropped, sight_of
from coarm.tasks.pick.view import ROUGHEST, STEEPEST, View

_MOST_UPDATES = 40
_VARIETY = 30  # attempts, over which the search for unlike cells fades


class Memory(NamedTuple):
    sight: Sight  # its first cell is the one that was tried
    attempt: Attempt
    follows: Array  # whether the attempt before it was in the same scene


class Choice(NamedTuple):
    """For each cell."""

    scores: np.ndarray  # to try the cells by
    greedy: np.ndarray  # whether it would be the policy's own choice
    chance: np.ndarray


@dataclass(frozen=True)
class QLearner:
    settings: QSettings
    cup_radius: float

    @property
    def network(self) -> QNetwork:
        settings = self.settings
        if settings.network == "spokes":
            return SpokeNetwork(self.cup_radius, settings.width)
        return ResNetPair(settings.network, settings.pretrained)

    def init(self, seed: int, like: View, attempts: int) -> LearnerState:
        """`like` is any view of the pick area that has a cell."""
        weights = self.network.init(seed)
        capacity = min(max(attempts, 2), self.settings.replay)
        row = self.remember(like, [0], [Attempt(0, 0, 0, 0)], follows=False)
        replay = jax.tree.map(lambda array: np.zeros((capacity, *array.shape), array.dtype), row)
        private = {"replay": replay, "attempts": np.int32(0), "updates": np.int32(0)}
        return LearnerState(
            {"q": weights, "average": jax.tree.map(np.copy, weights)}, new_moments(weights), private
        )

    def with_fit(self, fit: CellFit | None) -> Self:
        return self if fit is None else replace(self, cup_radius=float(fit.cup_radius))

    def policy(self, weights: dict[str, PyTree], fit: CellFit | None = None) -> PickPolicy:
        """The averaged weights are the steadier guide, except where they serve as the target network."""
        return self.policy_of(weights["q" if self.settings.discount else "average"], fit)

    def policy_of(self, weights: PyTree, fit: CellFit | None = None) -> PickPolicy:
        own = self.with_fit(fit)
        return PickPolicy(self.settings, own.network, weights, own.cup_radius, fit)

    def act(self, state: LearnerState, view: View, random: np.random.Generator, progress: float) -> Choice:
        chance, score = self.policy(state.weights).judge(view)
        if random.random() >= np.interp(progress, (0, 1), self.settings.explore):
            return Choice(score, chance > self.settings.least_chance, chance)
        score = self.explore(view, chance, int(state.private["attempts"]), random)
        return Choice(score, np.zeros(len(chance), bool), chance)

    def explore(
        self, view: View, chance: np.ndarray, attempts: int, random: np.random.Generator
    ) -> np.ndarray:
        luck = random.random(len(chance))
        if self.settings.reward != "outcomes":
            return luck
        way = random.random()
        if way < _VARIETY / (_VARIETY + attempts):
            # Ridges and slopes are rare among the cells, and a young network is wrongly sure of them.
            kinds = np.column_stack(
                [np.hypot(*view.planes[:, 1:3].T) / STEEPEST, view.planes[:, 3] / ROUGHEST]
            )
            return 1 / (1e-3 + np.linalg.norm(kinds - random.random(2), axis=1))
        if way < 0.7 and not self.settings.touches:
            return (chance * (1 - chance) + 1e-3) ** 2 / -np.log(luck)  # where it is least sure
        return np.where(chance > 0.5, 1, 1e-6) * luck  # or sure to lift, to learn what that disturbs

    def remember(self, view: View, indices: list[int], attempts: list[Attempt], follows: bool) -> PyTree:
        network, (index,), (attempt,) = self.network, indices, attempts
        others = network.cells_at_once if self.settings.discount else 0
        spread = np.linspace(0, len(view.cells) - 1, others).astype(int)
        sight = sight_of(view, np.append(index, spread))
        if network.reach is not None and not others:
            sight = cropped(sight, network.reach)
        sight = sight._replace(heights=sight.heights.astype(np.float16))
        return Memory(sight, Attempt(*np.array(attempt, np.float32)), np.asarray(follows))

    def keep(self, state: LearnerState, memory: PyTree) -> LearnerState:
        """Take in one attempt. The state that is passed in is used up."""
        return state._replace(private=_with_attempt(state.private, memory))

    def update(self, state: LearnerState, memory: PyTree, seed: Array) -> LearnerState:
        """Take in one attempt, and learn. The state that is passed in is used up."""
        # The rim network's replay holds readings, so one compiled program serves every cup.
        same = replace(self, cup_radius=0.0) if self.settings.network == "rim" else self
        return same._learn(self.keep(state, memory), seed)

    @functools.partial(jit, static_argnums=0, donate_argnums=1)
    def _learn(self, state: LearnerState, seed: Array) -> LearnerState:
        settings, private = self.settings, state.private
        replay, newest = private["replay"], private["attempts"] - 1
        capacity = len(replay.attempt.sealed)
        # With a discount, an attempt can be learned from only once the next is known.
        usable = newest - (settings.discount > 0)
        kept = jnp.clip(usable + 1, 1, capacity - (settings.discount > 0))

        fresh = jnp.clip(usable + 1 - private.get("inherited", 0), 1, kept)
        # Spread evenly through the batch, whose first rows are whole attempts.
        is_fresh = np.diff(np.floor(settings.fresh_share * np.arange(settings.batch + 1))) > 0
        oldest = jnp.where(is_fresh, fresh, kept)

        def learn(count: Array, carry: tuple[dict[str, PyTree], PyTree]) -> tuple[dict[str, PyTree], PyTree]:
            weights, moments = carry
            draw, vary = jax.random.split(new_key(seed, count))
            ages = jax.random.randint(draw, (settings.batch,), 0, oldest).at[0].set(0)
            rows = (usable - ages) % capacity
            gradient = jax.grad(lambda q: self._loss(weights | {"q": q}, replay, rows, vary))(weights["q"])
            gradient, _ = optax.clip_by_global_norm(1.0).update(gradient, optax.EmptyState())
            decayed = jax.tree.map(
                lambda w: w * (1 - settings.learning_rate * settings.weight_decay), weights["q"]
            )
            q, moments = adam_step(decayed, gradient, moments, count, settings.learning_rate)
            rate = jnp.maximum(settings.averaging, 10 / (count + 10))
            return {"q": q, "average": optax.incremental_update(q, weights["average"], rate)}, moments

        first, carry = private["updates"], (state.weights, state.moments)
        if self.network.reach is not None:
            # Early attempts are few and precious, and each is worth more updates.
            extra = jnp.minimum(settings.early_updates // (newest + 1), _MOST_UPDATES)
            stop = first + (usable >= 0) * (settings.updates + extra)
            weights, moments = jax.lax.fori_loop(first, stop, learn, carry)
        else:
            # XLA's convolutions run some thirty times slower inside a loop.
            learned = functools.reduce(lambda c, step: learn(first + step, c), range(settings.updates), carry)
            weights, moments = jax.tree.map(functools.partial(jnp.where, usable >= 0), learned, carry)
            stop = first + (usable >= 0) * settings.updates
        return LearnerState(weights, moments, private | {"updates": stop})

    def _loss(self, weights: dict[str, PyTree], replay: PyTree, rows: Array, key: Array) -> Array:
        settings, apply = self.settings, self.network.apply
        now, after = (
            jax.tree.map(lambda kept, step=step: kept[(rows + step) % len(kept)], replay) for step in (0, 1)
        )
        tried = now.sight._replace(cells=now.sight.cells[:, :1], planes=now.sight.planes[:, :1])
        heads = jax.vmap(apply, (None, 0, 0))(weights["q"], tried, jax.random.split(key, settings.batch))
        heads = Heads(*(head[:, 0] for head in heads))
        if settings.reward == "outcomes":
            return outcome_loss(heads, now.attempt).mean()
        wanted = reward(settings.reward, now.attempt)
        if settings.discount:
            best_next = jax.vmap(apply, (None, 0))(weights["average"], after.sight).value.max(axis=1)
            wanted += settings.discount * after.follows * best_next
        return optax.huber_loss(heads.value, wanted).mean()


@functools.partial(jit, donate_argnums=0)
def _with_attempt(private: dict[str, PyTree], memory: PyTree) -> dict[str, PyTree]:
    newest = private["attempts"]
    replay = jax.tree.map(lambda rows, row: rows.at[newest % len(rows)].set(row), private["replay"], memory)
    return private | {"replay": replay, "attempts": newest + 1}
