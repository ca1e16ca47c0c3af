"""The route policy at work: it proposes a few routes, and the quickest that is clear is taken."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.arm.limiter import Limiter
from coarm.arm.timing import Timed
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.motion.flight import Flight, cost, is_good, spread
from coarm.control.paths import PathBlocked, joint_line, why_blocked
from coarm.robots.state import RobotStopped
from coarm.tasks.route.routes import Bearings, basis, control_points, detours, sense

_WIDER = (1.0, 1.3, 1.8)  # each route is also offered with a wider detour
_GOOD_ENOUGH = 0.15  # seconds that a route may lose near things
_CLEAR_ONES_COMPARED = 6


class RouteProposer(eqx.Module):
    """A pure JAX function of one arm, to `jit` or export."""

    policy: Callable[[Array], Array]
    limiter: Limiter  # of the present cell
    bearings: Bearings

    def __init__(self, policy: Callable[[Array], Array], trained: Cell, present: Cell | None = None) -> None:
        self.policy, self.limiter, self.bearings = policy, (present or trained).limiter, Bearings.of(trained)

    def __call__(self, start: Float[Array, "6"], goal: Float[Array, "6"]) -> Float[Array, "routes points 6"]:
        """Not yet checked. Half are the policy's way back, reversed, which errs in other places."""
        ends = sense(self.limiter, self.bearings, jnp.stack([start, goal]))
        there, back = jax.vmap(detours)(self.policy(jnp.stack([ends.ravel(), ends[::-1].ravel()])))
        both = jnp.concatenate([there, back[:, ::-1]])
        wider = jnp.concatenate([scale * both for scale in _WIDER])
        return start + basis(spread()) @ (control_points(self.limiter.limits, start, goal, wider) - start)


class Router:
    def __init__(self, policy: Callable[[Array], Array], trained: Cell, present: Cell | None = None) -> None:
        self.flight = Flight(present := present or trained)
        proposer, speed = RouteProposer(policy, trained, present), present.limiter.limits.speed

        def shortest_first(start: Array, goal: Array) -> Array:
            routes = proposer(start, goal)
            return routes[jnp.argsort((abs(jnp.diff(routes, axis=1)) / speed)[..., :5].max(-1).sum(-1))]

        self._propose = jit(shortest_first)
        self.flight.compile()
        self._propose(present.home, present.home)

    def plan(self, start: np.ndarray, goal: np.ndarray, pace: float = 1.0) -> Timed:
        best = self.flight.straight(start, goal, pace)
        if is_good(best):
            return best
        routes, compared = np.asarray(self._propose(start, goal)), 0
        if not np.isfinite(routes).all():
            raise RobotStopped("the policy's output was not a number. It was not sent.")
        for route in routes:
            timed = self.flight.timed(route, pace)
            best = min(best, timed, key=cost)
            compared += cost(timed) < np.inf
            if compared == _CLEAR_ONES_COMPARED or is_good(timed, _GOOD_ENOUGH):
                break
        if cost(best) == np.inf:
            reason = why_blocked(self.flight.cell.limiter, joint_line(start, goal)) or "it passes too close"
            raise PathBlocked(f"the policy knows no clear way there. On the straight way, {reason}.")
        return best
