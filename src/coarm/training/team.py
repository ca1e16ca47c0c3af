"""Several host-stepped agents in one process, taking turns and mixing between rounds."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit
from coarm.consensus.exchange import Consensus
from coarm.training.members import Member, stacked, team_row


class Team:
    def __init__(self, members: Sequence[Member], consensus: Consensus) -> None:
        self.members, self.consensus = members, consensus
        self.steps_per_round = members[0].steps_per_round
        self._mix = jit(self._mix_each)

    def advance(self, start: int, stop: int) -> None:
        every, rule = self.consensus.every, self.consensus.rule
        while start < stop:
            until = min((start // every + 1) * every, stop)
            for member in self.members:
                member.advance(start, until)
            start = until
            if until % every == 0:
                mixed = self._mix([rule.message(member.state) for member in self.members], until // every - 1)
                for member, message in zip(self.members, mixed, strict=True):
                    member.state = rule.take_in(member.state, message)

    def is_finite(self) -> bool:
        return all(member.is_finite() for member in self.members)

    def check(self) -> dict[str, float]:
        weights = stacked([member.state.weights for member in self.members])
        return team_row([member.check() for member in self.members], weights)

    def snapshot(self) -> PyTree:
        return [member.snapshot() for member in self.members]

    def restore(self, snapshot: PyTree) -> None:
        for member, own in zip(self.members, snapshot, strict=True):
            member.restore(own)

    def policy(self) -> PyTree:
        return self.members[0].policy()

    def weights(self) -> PyTree:
        return self.members[0].state.weights

    def _mix_each(self, messages: list[PyTree], exchange: Array) -> list[PyTree]:
        mixed = self.consensus.mix_all(jax.tree.map(lambda *leaves: jnp.stack(leaves), *messages), exchange)
        return [jax.tree.map(lambda rows, agent=agent: rows[agent], mixed) for agent in range(len(messages))]
