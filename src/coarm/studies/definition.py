"""A study file. It is data: code comes only from the caller, and the file picks from that by name."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from coarm.cell.section import Section
from coarm.documents import read_toml, validated
from coarm.errors import InputError, unknown_name
from coarm.training.settings import merged

BUILT_IN = ("rewards", "transfer", "smoothness", "consensus", "picking", "sim-and-real")

Name = Annotated[str, StringConstraints(pattern=r"^[\w+-]{1,40}$")]
Kind = Literal["reach", "pick", "gym", "task"]


class Code(Section):
    """Names of the caller's own objects."""

    task: str | None = None
    learner: str | None = None
    mixer: str | None = None
    rewards: tuple[str, ...] = ()


class Recipe(Section):
    """One training, and the evaluations that follow it."""

    train: Kind = "reach"
    arm: str | None = None
    cell: str | dict[str, Any] | None = None  # a file beside the study's, or its tables
    start: str | None = None  # the runs whose weights these start from, seed by seed
    code: Code = Code()
    settings: dict[str, Any] = Field({})  # as `--config` reads them
    eval: dict[Name, dict[str, Any]] = Field({})  # options of `coarm eval`, by a name for the result
    cut: str = ""  # how this is less than the published experiment
    seconds: float | None = Field(None, gt=0)  # about how long one run takes on one core


class Group(Recipe):
    """An axis of the grid is a setting with its values, or labels that each change the recipe."""

    grid: dict[str, Annotated[list[Any] | dict[Name, dict[str, Any]], Field(min_length=1)]] = Field({})
    quick: dict[str, Any] = Field({})  # what `--quick` changes in this group


class CurveMetric(Section):
    """A number read from a column of each run's metrics.csv."""

    column: str
    along: str = "steps"
    reaches: float | None = None  # where it is first at least this
    falls_to: float | None = None  # where it is first at most this share of its first value
    at: float | None = None  # its last value up to here
    mean_until: float | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.reaches, self.falls_to, self.at, self.mean_until)) != 1:
            raise ValueError("give exactly one of reaches, falls_to, at and mean_until")
        return self


class Claim(Section):
    """Without `at_least` or `at_most` it is a figure for comparison, and gets no verdict."""

    claim: str
    published: str = ""
    of: str
    metric: str
    over: str | None = None  # divide by these runs', seed by seed
    minus: str | None = None  # or subtract
    their_metric: str | None = None  # if it is not the same one
    statistic: Literal["mean", "best"] = "mean"
    at_least: float | None = None
    at_most: float | None = None
    needs_full_size: bool = False  # a cut-down run would meet it too easily, as when a failure is claimed
    cut: str = ""  # how even the full runs differ from the published experiment, for this claim

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.over and self.minus:
            raise ValueError("give over or minus, not both")
        if self.statistic == "best" and self.against:
            raise ValueError("a comparison is of means. Leave out statistic")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most")
        return self

    @property
    def against(self) -> str | None:
        return self.over or self.minus


class Plot(Section):
    """Each entry of `of` is a panel, and holds patterns of names such as "a/* b". So with `curves`."""

    title: str
    of: tuple[str, ...] = Field(min_length=1, max_length=12)
    curves: tuple[str, ...] = Field((), max_length=6)  # columns of metrics.csv, or of a result's table
    metrics: tuple[str, ...] = Field((), max_length=6)  # a dot for each seed

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.curves) == bool(self.metrics):
            raise ValueError("give either curves or metrics")
        return self


class Study(Section):
    title: str
    about: str = ""
    seeds: int = Field(3, ge=1)
    quick_seeds: int = Field(3, ge=1)
    runs: dict[Name, Group] = Field(min_length=1)
    metrics: dict[Name, CurveMetric] = Field({})
    claims: tuple[Claim, ...] = ()
    plots: tuple[Plot, ...] = Field((), max_length=50)

    def quickened(self, source: Path) -> "Study":
        if not any(group.quick for group in self.runs.values()):
            raise InputError(f"{source}: has no quick form. Give a group of runs a table `quick`.")
        stated: dict[str, Any] = self.model_dump(exclude_unset=True) | {"seeds": self.quick_seeds}
        for name, group in self.runs.items():
            cut = {"cut": "a quick form"} if group.quick.keys() - {"seconds", "grid"} else {}
            stated["runs"][name] = merged(stated["runs"][name] | cut, group.quick)
        return validated(Study, stated, f"{source}, with its quick tables")


def find_study(name: str | Path) -> Path:
    if str(name) in BUILT_IN:
        return Path(__file__).parent / "files" / f"{name}.toml"
    if not Path(name).is_file():
        raise unknown_name("study", str(name), [*BUILT_IN, "or the path of a study file"])
    return Path(name)


def load_study(path: Path) -> Study:
    return validated(Study, read_toml(path), path)
