"""Pictures on disk, one after another."""

from pathlib import Path

from coarm.errors import CoarmError, InputError
from coarm.vision.frame import Frame
from coarm.vision.image_files import color_files, intrinsics_beside, read_frame


class ImageFiles:
    """A picture, or a folder of them. Where a name has `color` in it, the same with `depth` is its depth."""

    live = False

    def __init__(self, path: Path, intrinsics: Path | None = None, depth_unit: float | None = None) -> None:
        self._path, self._depth_unit = path, depth_unit
        self._remaining = color_files(path) if path.is_dir() else [path]
        if not self._remaining:
            raise InputError(f"{path}: holds no pictures.")
        self._intrinsics = intrinsics or intrinsics_beside(self._remaining[0])

    def capture(self) -> Frame:
        if not self._remaining:
            raise CoarmError(f"{self._path}: has no more pictures.")
        color = self._remaining.pop(0)
        depth = color.with_name(color.name.replace("color", "depth"))
        return read_frame(
            color=color,
            depth=depth if depth != color and depth.is_file() else None,
            intrinsics=self._intrinsics,
            depth_unit=self._depth_unit,
        )

    def close(self) -> None:
        pass
