"""`coarm export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coarm.cell.loading import choose_cell
from coarm.cell.writing import portable
from coarm.files import write_whole
from coarm.progress import progress_bar
from coarm.runs.folder import Run
from coarm.runs.onnx_file import check, convert, runtime
from coarm.workflows.outputs import new_path
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Exported(Result):
    out: Path
    inputs: list[dict[str, Any]]  # each with its name, shape, type and meaning
    outputs: list[dict[str, Any]]
    checked: int
    retried: int  # of those, the ones that differed at first, and agreed with their inputs nudged
    max_error: float
    leaves_out: str

    def __str__(self) -> str:
        def rows(ports: list[dict[str, Any]]) -> list[str]:
            return [f"  {each['name']}: {each['type']}{each['shape']}, {each['meaning']}" for each in ports]

        agreement = f"On {self.checked} cases ONNX Runtime is within {self.max_error:.1e} of the policy."
        agreement += f" {self.retried} of them agreed only with their inputs nudged." * bool(self.retried)
        return "\n".join(
            [f"Wrote {self.out}. {agreement}", "Inputs:", *rows(self.inputs), "Outputs:", *rows(self.outputs),
             f"NOT in the file: {self.leaves_out}"]
        )  # fmt: skip


def export(run: Path, /, *, out: Path | None = None, cell: Path | None = None) -> Exported:
    """Write a reach or pick policy as one ONNX file, and check that file against the policy.

    The file has no limiter. Never send its output straight to an arm.

    Args:
        run: The folder that `coarm train` made.
        out: A new .onnx file. Left out: policy.onnx, or policy-2.onnx and so on.
        cell: Build in this cell's calibration and tool, or its pick area, and not the run's.
    """
    trained = Run.open(run)
    trained.require_kind("reach", "pick")
    out = new_path(out, "policy.onnx", suffixes=(".onnx",))
    chosen = trained.cell() if cell is None else choose_cell(cell=cell)
    runtime()
    with progress_bar("Exporting", 3) as show:
        if trained.kind == "pick":
            from coarm.workflows.export_pick import exportable
        else:
            from coarm.workflows.export_reach import exportable

        source = exportable(trained, chosen)
        source.facts.update(kind=trained.kind, units="metres, radians, seconds", cell=portable(chosen))
        show(1, "converting")
        model, facts = convert(source)
        show(2, "checking")
        max_error, retried = check(model, source)
        show(3, "")
    write_whole(out, model)
    return Exported(
        out, facts["inputs"], facts["outputs"], len(source.cases), retried, max_error, facts["leaves_out"]
    )
