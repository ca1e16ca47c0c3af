"""What all `coarm train` commands share: the way from their options to a finished run."""

import importlib.util
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import jax
from jaxtyping import PyTree

from coarm.cell.cell import Cell
from coarm.consensus.exchange import Consensus, size_in_bytes
from coarm.documents import read_toml, validated
from coarm.errors import InputError, import_extra, unknown_name
from coarm.learn.protocol import LearnerState
from coarm.progress import say
from coarm.runs.folder import Progress, Run
from coarm.runs.out import require_unused
from coarm.training.members import Member
from coarm.training.session import Driver, Schedule, train
from coarm.training.settings import RunSettings, merged
from coarm.training.team import Team
from coarm.workflows.result import Result
from coarm.workflows.train_options import TrainOptions, stated_settings

Settings = TypeVar("Settings", bound=RunSettings)


@dataclass(frozen=True)
class Trained(Result):
    run: Path
    seconds: float  # of this command; after a resume, that is the rest of the run
    consensus_error: float
    bytes_per_agent: int  # sent, on average


class Training(Generic[Settings]):
    """Checks all input first. Nothing is written before `start`."""

    def __init__(
        self,
        kind: str,
        shape: type[Settings],
        options: TrainOptions,
        flags: dict[str, Any],
        own_code: Sequence[str] = (),
        defaults: dict[str, Any] | None = None,
    ) -> None:
        """`flags` are the command's own settings, with None for each that was not given.

        `defaults` are settings that both the flags and --config override.
        """
        self.began, self.kind, self.options = time.monotonic(), kind, options
        for name in options.keys() - TrainOptions.__annotations__:
            raise unknown_name("option", name, TrainOptions.__annotations__)
        own_code = sorted([*own_code, *(["mixer"] if options.get("mixer") else [])])
        stated = stated_settings(flags, options)
        on_ray = bool(options.get("ray"))

        resume, config = options.get("resume"), options.get("config")
        self.resumed = None if resume is None else Run.open(resume)
        if self.resumed:
            self.resumed.require_kind(kind)
            self.settings = self.resumed.settings(shape)
            self._require_unchanged(stated, own_code)
        else:
            require_unused(options.get("out"))
            from_file = merged(defaults or {}, {} if config is None else read_toml(Path(config)))
            content = merged(from_file, stated) | {"own_code": own_code, "on_ray": on_ray}
            self.settings = validated(shape, content, f"{config} with the flags" if config else "options")

        if on_ray and importlib.util.find_spec("ray") is None:
            import_extra("ray", "ray")  # says how to install it, before there is a run folder
        self.consensus: Consensus | None = None
        self.message_bytes = 0
        self.meanwhile: list[Callable[[], object]] = []  # what follows training can get ready during it
        if self.agents == 1 and on_ray:
            raise InputError("--ray runs each of several agents as an actor. Give --agents too.")
        if self.settings.consensus.staleness and not on_ray:
            raise InputError(
                "staleness is for agents on Ray, which need not wait for each other. Give --ray too."
            )

    @property
    def agents(self) -> int:
        return self.settings.consensus.agents

    @property
    def brief(self) -> bool:
        return self.options.get("brief", False)

    def connect(self, state: LearnerState, trained: PyTree = None) -> None:
        """Set up the agents' mixing, and say how fast it agrees. `trained` is False for frozen weights."""
        wanted = self.settings.consensus
        if wanted.agents == 1:
            return
        graph, own = wanted.build_graph(), self.options.get("mixer")
        rule = own or wanted.build_rule(trained or jax.tree.map(lambda _: True, state.weights))
        self.consensus = Consensus(graph, rule, wanted.mix_every, wanted.lost, self.settings.seed)
        self.message_bytes = size_in_bytes(rule.message(state))
        agreement = (
            "The rate of agreement depends on your own rule."
            if own
            else f"Each exchange leaves {wanted.agreement_rate(graph):.3f} of their disagreement."
        )
        say(f"{wanted.agents} agents ({wanted.graph}): Fiedler value {graph.fiedler_value:.3g}. {agreement}")

    def resumed_cells(self, arm: str | None, names_a_cell: bool) -> list[Cell]:
        """Empty for a new run."""
        cells = self.resumed.cells() if self.resumed else []
        if cells and (names_a_cell or arm not in (None, cells[0].arm.model)):
            raise InputError("--resume goes on in the run's own cell. Leave out --arm and --cell.")
        return cells

    def start(self, cells: Sequence[Cell] = ()) -> Run:
        return self.resumed or Run.create(self.options.get("out"), self.kind, self.settings, cells)

    def train(
        self,
        run: Run,
        schedule: Schedule,
        member: Callable[[int], Member],
        vectorised: Callable[[Consensus], Driver] | None = None,
    ) -> tuple[Driver, Progress]:
        """`member(k)` makes the driver of agent k. It is pickled and sent to the actor when on Ray."""
        if self.consensus and (address := self.options.get("ray")):
            from coarm.training.ray_cluster import ray_team

            with ray_team(
                address, member, self.consensus, self.settings.consensus.staleness, run.path
            ) as team:
                return team, self.drive(team, run, schedule)
        driver: Driver
        if not self.consensus:
            driver = member(0)
        elif vectorised:
            driver = vectorised(self.consensus)
        else:
            driver = Team([member(agent) for agent in range(self.agents)], self.consensus)
        return driver, self.drive(driver, run, schedule)

    def drive(self, driver: Driver, run: Run, schedule: Schedule) -> Progress:
        return train(driver, run, schedule, self._get_ready, self.options.get("watch"))

    def outcome(self, run: Run, progress: Progress) -> dict[str, Any]:
        """The fields of `Trained`."""
        sent = 0.0
        if consensus := self.consensus:
            neighbours = consensus.graph.hears.sum(axis=2).mean()
            sent = progress.rounds // consensus.every * neighbours * self.message_bytes
        return {
            "run": run.path,
            "seconds": round(time.monotonic() - self.began, 2),
            "consensus_error": progress.metrics[-1].get("consensus_error", 0.0),
            "bytes_per_agent": round(sent),
        }

    def finish(
        self,
        run: Run,
        progress: Progress,
        result: Trained,
        curves: Sequence[str],
        about_curves: str,
        parts: Sequence[Any] = (),
    ) -> None:
        """Write result.json and report.html. `curves` are columns of the metrics, and `parts` follow them."""
        run.write_json("result.json", result)
        if self.brief:
            return
        # Matplotlib takes a while to import, and training need not wait for that.
        from coarm.report.learning import consensus_part, learning_curve
        from coarm.report.page import write_page

        first = [learning_curve(progress.metrics, curves, about_curves)]
        if self.consensus:
            first.append(consensus_part(progress.metrics, self.consensus.graph, self.message_bytes))
        write_page(run.path / "report.html", run.path.resolve().name, str(result), [*first, *parts])

    def _get_ready(self) -> None:
        for work in self.meanwhile:
            work()
        if not self.brief:
            importlib.import_module("coarm.report.learning")

    def _require_unchanged(self, stated: dict[str, Any], own_code: list[str]) -> None:
        stored = self.settings.model_dump()
        changed = [name for name, value in merged(stored, stated).items() if value != stored[name]]
        changed += [name for name in ("config", "out") if self.options.get(name)]
        if changed:
            raise InputError(
                f"--resume goes on with the run's own settings. Leave out: {', '.join(changed)}."
            )
        if self.settings.on_ray != bool(self.options.get("ray")):
            fix = "Give --ray again" if self.settings.on_ray else "Leave out --ray"
            raise InputError(
                f"agents on Ray keep their own checkpoints, so a run cannot move to or from it. {fix}."
            )
        if own_code != list(self.settings.own_code):
            used = ", ".join(self.settings.own_code) or "none"
            raise InputError(
                f"{self.options['resume']}: a run folder holds no code, so resume it from Python with the "
                f"same code of your own as before ({used})."
            )
