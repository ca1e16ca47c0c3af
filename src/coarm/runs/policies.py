"""A trained policy in a file."""

from pathlib import Path

import numpy as np
from jaxtyping import PyTree

from coarm.errors import InputError
from coarm.learn.networks import ACTIVATIONS, Policy, new_network
from coarm.runs.tensors import fill_tree, load_arrays, save_tree


def save_policy(path: Path, policy: PyTree) -> None:
    notes = {}
    if isinstance(policy, Policy):
        notes = {"activation": policy.network.activation, "action_size": policy.action_size}
    save_tree(path, policy, notes)


def load_policy(path: Path, like: PyTree = None) -> PyTree:
    """A dense network describes itself. Any other policy needs `like`, a pytree of the same form."""
    arrays, notes = load_arrays(path)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path}: is damaged: some of its weights are not finite.")
    return fill_tree(_blank_policy(path, arrays, notes) if like is None else like, arrays, path)


def _blank_policy(path: Path, arrays: dict[str, np.ndarray], notes: dict) -> Policy:
    if str(notes.get("activation")) not in ACTIVATIONS:
        raise InputError(
            f"{path}: is the policy of your own learner. From Python, pass one of its form as `like=`."
        )
    try:
        shapes = [arrays[f"network.layers.{layer}.weight"].shape for layer in range(len(arrays) // 2)]
        sizes = [shapes[0][0], *(outputs for _, outputs in shapes)]
        network = new_network(np.random.default_rng(0), sizes, notes["activation"])
        return Policy(network, int(notes["action_size"]))
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path}: is damaged: its layers are incomplete.") from error
