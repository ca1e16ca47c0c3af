"""A JAX function as an ONNX model, checked against the function itself. Nothing is written twice for it."""

import json
import os
from collections.abc import Callable, Sequence
from importlib.metadata import version
from types import ModuleType
from typing import Any, NamedTuple

import jax
import jax.extend
import numpy as np

from coarm.compiling import jit
from coarm.errors import CoarmError, import_extra

TOLERANCE = 1e-5  # of a value, or of its size where that is above 1

_NUDGE = 1e-3

Case = Sequence[np.ndarray]


class Exportable(NamedTuple):
    function: Callable[..., Sequence[Any]]
    inputs: dict[str, str]  # what each means, in the function's order
    outputs: dict[str, str]
    cases: Sequence[Case]  # inputs to check it on
    facts: dict[str, Any]


def runtime() -> ModuleType:
    # Unless this is set before it loads, ONNX Runtime sends usage data to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra("onnxruntime", "export")


def ports(meanings: dict[str, str], arrays: Sequence[Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "shape": list(array.shape), "type": str(array.dtype), "meaning": meaning}
        for (name, meaning), array in zip(meanings.items(), arrays, strict=True)
    ]


def convert(source: Exportable) -> tuple[bytes, dict[str, Any]]:
    """The model, and its metadata."""
    runtime()
    jax2onnx, onnx = import_extra("jax2onnx", "export"), import_extra("onnx", "export")
    # Traced first: the converter patches JAX while it works, and JAX would keep those traces for later.
    traced = jax.make_jaxpr(source.function)(*source.cases[0])
    try:
        model = jax2onnx.to_onnx(
            jax.extend.core.jaxpr_as_fun(traced),
            [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in traced.in_avals],
            model_name="coarm_policy",
            input_names=list(source.inputs),
            output_names=list(source.outputs),
        )
    except NotImplementedError as error:
        raise CoarmError(f"this policy has no ONNX form: {error}") from error
    facts = {
        "coarm": version("coarm"),
        "inputs": ports(source.inputs, traced.in_avals),
        "outputs": ports(source.outputs, traced.out_avals),
    } | source.facts
    texts = {name: fact if isinstance(fact, str) else json.dumps(fact) for name, fact in facts.items()}
    onnx.helper.set_model_props(model, texts)
    # The converter may note source lines, with this computer's paths.
    onnx.helper.strip_doc_string(model)
    onnx.checker.check_model(model)
    return model.SerializeToString(), facts


def check(model: bytes, source: Exportable) -> tuple[float, int]:
    """The largest difference from JAX, and how many cases were tried again. Raises above `TOLERANCE`."""
    options = runtime().SessionOptions()
    options.log_severity_level = 3
    session = runtime().InferenceSession(model, options, providers=["CPUExecutionProvider"])
    original, random = jit(source.function), np.random.default_rng(0)

    def difference(case: Case) -> float:
        answers = session.run(None, dict(zip(source.inputs, case, strict=True)))
        pairs = zip(answers, (np.asarray(each, float) for each in original(*case)), strict=True)
        return float(
            np.max([np.max(np.abs(ours - true) / np.maximum(np.abs(true), 1)) for ours, true in pairs])
        )

    def nudged(array: np.ndarray) -> np.ndarray:
        noise = random.normal(0, _NUDGE, array.shape) if array.dtype.kind == "f" else 0
        return np.asarray(array + noise, array.dtype)

    differences = np.array([difference(case) for case in source.cases])
    # Where a policy rounds or chooses, an exact tie can go either way. That goes with a nudge; a fault stays.
    doubtful = np.flatnonzero(~(differences <= TOLERANCE)).tolist()
    if len(doubtful) <= len(differences) / 4:
        differences[doubtful] = [difference([*map(nudged, source.cases[row])]) for row in doubtful]
    if not differences.max() <= TOLERANCE:
        raise CoarmError(
            f"the ONNX model differs from the policy by {differences.max():.2g}, and at most {TOLERANCE:g} "
            "is allowed. Nothing was written."
        )
    return float(differences.max()), len(doubtful)
