"""The options that all `coarm train` commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypedDict

from typing_extensions import Doc

from coarm.consensus.graphs import GRAPHS, read_edges
from coarm.consensus.rules import Mixer
from coarm.consensus.settings import ConsensusSettings, Rule
from coarm.errors import unknown_name
from coarm.runs.folder import Metrics
from coarm.training.settings import merged
from coarm.workflows.result import PYTHON_ONLY


class TrainOptions(TypedDict, total=False):
    seed: Annotated[int, Doc("The same seed repeats a run exactly on the same machine.")]
    out: Annotated[Path | None, Doc("The run folder to make. Without it, a new one in runs/.")]
    until: Annotated[float, Doc("Stop at the first check with this success rate (for gym: mean return).")]
    resume: Annotated[Path, Doc("Go on with this run, from its last checkpoint and with its own settings.")]
    config: Annotated[Path, Doc("A TOML file of settings, like a run's settings.toml. Flags override it.")]
    agents: Annotated[int, Doc("How many agents learn by consensus, each from its own experience.")]
    graph: Annotated[str, Doc("ring (the default), line, star, complete, exponential, or a file of edges.")]
    rule: Annotated[Rule, Doc("How agents mix. The default, average, is stable on any connected graph.")]
    mix_every: Annotated[int, Doc("Rounds between exchanges.")]
    ray: Annotated[str, Doc("Run each agent as a Ray actor: local, or a cluster's address.")]
    staleness: Annotated[int, Doc("On Ray: do not wait for neighbours, and use messages up to this old.")]
    mixer: Annotated[Mixer, PYTHON_ONLY]
    watch: Annotated[Callable[[Metrics], None], PYTHON_ONLY]  # gets the metrics so far, after each check
    brief: Annotated[bool, PYTHON_ONLY]  # for runs made in bulk: no report


def stated_settings(flags: dict[str, Any], options: TrainOptions) -> dict[str, Any]:
    """As `--config` would read them, without what was not given."""
    return merged(_given(flags), _shared_flags(options))


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _shared_flags(options: TrainOptions) -> dict[str, Any]:
    given = _given(dict(options))
    consensus = {name: given[name] for name in ConsensusSettings.model_fields if name in given}
    if "graph" in consensus:
        graph = consensus["graph"] = str(consensus["graph"])
        if graph not in GRAPHS and not Path(graph).exists():
            raise unknown_name("graph", graph, [*GRAPHS, "or the path of a file of edges"])
        consensus["edges"] = None if graph in GRAPHS else read_edges(Path(graph))
    return {name: given[name] for name in ("seed", "until") if name in given} | {"consensus": consensus}
