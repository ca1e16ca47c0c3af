"""Raw depth to metres. Cameras differ in their unit, and a picture does not record it."""

import numpy as np

from coarm.errors import InputError

NEAREST, FARTHEST = 0.1, 4.0
# Each unit in use, and the nearest scene that its cameras can see: 0.25 mm is the RealSense L515's.
UNITS = {1.0: NEAREST, 0.001: NEAREST, 0.00025: 0.25, 0.0001: NEAREST}


def to_metres(raw: np.ndarray, unit: float | None = None) -> np.ndarray:
    """float32 metres with NaN for holes. Floats default to metres, integers to the only unit that fits."""
    if raw.dtype.itemsize == 1:
        raise InputError(
            f"the depth has 8 bits a pixel (at most {raw.max()}), so its distances are lost. "
            "Save it as a 16-bit PNG, a float TIFF or a NumPy array."
        )
    valid = _has_reading(raw)
    if not valid.any():
        raise InputError(f"none of the {raw.size:,} depth pixels has a reading: all are 0 or NaN.")
    readings = raw[valid]
    median = float(np.median(readings[:: 1 + len(readings) // 10_000]))
    is_integer = raw.dtype.kind != "f"
    fitting = {
        each: median * each
        for each, nearest in UNITS.items()
        if nearest <= median * each <= FARTHEST and not (is_integer and each == 1)
    }
    options = " or ".join(f"--depth-unit {each:g} (a scene at {at:.2f} m)" for each, at in fitting.items())
    if unit is None and is_integer and len(fitting) > 1:
        raise InputError(f"the depth's unit is ambiguous: its median is {median:g}. Give {options}.")
    if unit is None:
        unit = next(iter(fitting), 0.001) if is_integer else 1.0
    if not NEAREST <= median * unit <= FARTHEST or (is_integer and unit > 0.01):
        raise InputError(
            f"a depth unit of {unit:g} m puts the scene {median * unit:.3g} m away, in steps of {unit:g} m; "
            f"it must be {NEAREST:g} to {FARTHEST:g} m away. "
            + (f"Use {options}." if fitting else "No usual unit fits: is this a depth picture?")
        )
    return scaled(raw, unit)


def scaled(raw: np.ndarray, unit: float) -> np.ndarray:
    """As `to_metres`, for a device that states its own unit."""
    return np.where(_has_reading(raw), raw.astype(np.float32) * np.float32(unit), np.float32("nan"))


def _has_reading(raw: np.ndarray) -> np.ndarray:
    """Some cameras mark a hole with the largest 16-bit number."""
    return np.isfinite(raw) & (raw > 0) & (raw != np.iinfo(np.uint16).max)
