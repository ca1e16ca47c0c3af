"""`coarm calibrate camera`."""

import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from coarm.errors import InputError
from coarm.files import write_whole
from coarm.progress import say
from coarm.vision.boards import Board, Corners, why_not_found
from coarm.vision.image_files import color_files, read_color
from coarm.vision.intrinsics_file import intrinsics_json
from coarm.vision.lens_calibration import SURE, calibrate_lens, coverage
from coarm.vision.pictures import lens_picture
from coarm.workflows.camera import Lens
from coarm.workflows.outputs import new_path

MAX_PICTURES = 200


@dataclass(frozen=True, kw_only=True)
class CalibratedLens(Lens):
    rms_px: float
    focal_doubt: float
    """The standard deviation of the focal length, as a share of it."""
    coverage: float
    views: dict[str, float]
    bad_views: dict[str, str]
    out: Path
    picture: Path

    def __str__(self) -> str:
        lines = [
            super().__str__(),
            f"{self.rms_px:.2f} px rms over {len(self.views)} views, which cover {self.coverage:.0%} of the "
            f"picture. The focal length is in doubt by {self.focal_doubt:.1%}.",
            *(f"Left out {name}: {reason}." for name, reason in self.bad_views.items()),
        ]
        if self.focal_doubt > SURE or self.coverage < 0.5:
            lines.append(
                "For millimetre work, add views that are tilted each way and reach the picture's corners."
            )
        lines.append(f"Wrote {self.out} and {self.picture}. In the cell, under [camera]:")
        lines.append(f'intrinsics = "{self.out.as_posix()}"')
        return "\n".join(lines)


def calibrate_camera(
    folder: Path,
    /,
    *,
    board: str = "9x6",
    square: float = 0.025,
    marker_size: float | None = None,
    dictionary: str | None = None,
    out: Path | None = None,
) -> CalibratedLens:
    """Find a camera's intrinsics from photos of a chessboard or a ChArUco board.

    Args:
        folder: The photos: about 15, with the board tilted each way and reaching the picture's corners.
        board: A chessboard's inner corners, or a ChArUco board's squares.
        square: The side of a square, in metres.
        marker_size: The side of a ChArUco board's markers. Left out, it is measured in the photos.
        dictionary: Their dictionary. Left out, whichever fits.
        out: A new JSON file. Left out: camera.json, or camera-2.json and so on.
    """
    folder, pattern = Path(folder), Board.parse(board, square, marker_size, dictionary)
    out = new_path(out, "camera.json", ".png", suffixes=(".json",))
    views, bad, size = _find_views(folder, pattern)
    try:
        fit, strays = calibrate_lens(views, *size)
    except InputError as error:
        unused = "".join(f" Left out {name}: {reason}." for name, reason in list(bad.items())[:5])
        raise InputError(f"{folder}: {error}{unused}") from error
    bad |= {
        name: f"its corners are {error:.1f} px off; it is blurred, or the board was bent"
        for name, error in strays.items()
    }
    picture = out.with_suffix(".png")
    write_whole(
        picture, lens_picture(views, dict(sorted((fit.view_rms_px | strays).items())), list(strays), size)
    )
    write_whole(out, intrinsics_json(fit.intrinsics, rms_px=fit.rms_px))
    return CalibratedLens(
        **asdict(fit.intrinsics),
        rms_px=fit.rms_px,
        focal_doubt=fit.focal_doubt,
        coverage=coverage([views[name] for name in fit.view_rms_px], *size),
        views=fit.view_rms_px,
        bad_views=bad,
        out=out,
        picture=picture,
    )


def _find_views(folder: Path, board: Board) -> tuple[dict[str, Corners], dict[str, str], tuple[int, int]]:
    """The corners in each usable photo, what is wrong with each other one, and their size."""
    paths = color_files(folder) if folder.is_dir() else []
    if not 0 < len(paths) <= MAX_PICTURES:
        raise InputError(
            f"{folder}: must be a folder of up to {MAX_PICTURES} photos, and holds {len(paths)}."
        )
    found, sizes = {}, {}
    for number, path in enumerate(paths, start=1):
        color = read_color(path)
        board = board.as_pictured(color)
        if corners := board.find(color):
            found[path.name], sizes[path.name] = corners, (color.shape[1], color.shape[0])
        say(f"{number}/{len(paths)} {path.name}: {len(corners.points) if corners else 'no'} corners")
    if not found:
        raise InputError(f"{folder}: in these photos {why_not_found(board, read_color(paths[0]))}")
    size = statistics.mode(sizes.values())
    bad = {path.name: "the board was not found" for path in paths if path.name not in found}
    bad |= {
        name: "it is {}x{}, and the others {}x{}".format(*own, *size)
        for name, own in sizes.items()
        if own != size
    }
    # A copy adds nothing, but would make the fit look surer than it is.
    first_with: dict[bytes, str] = {}
    for name, corners in found.items():
        if (first := first_with.setdefault(corners.pixels.tobytes(), name)) != name:
            bad[name] = f"it is a copy of {first}"
    return {name: corners for name, corners in found.items() if name not in bad}, bad, size
