"""Where a line segment, the core of a capsule, comes nearest to something else.

Each function gives that point of the segment, and the shortest vector to it from the other thing.
"""

from jaxtyping import Float

from coarm.arm.arrays import Array, dot, namespace


def segment_to_segment(
    start: Float[Array, "... 3"],
    end: Float[Array, "... 3"],
    other_start: Float[Array, "... 3"],
    other_end: Float[Array, "... 3"],
) -> tuple[Float[Array, "... 3"], Float[Array, "... 3"]]:
    xp = namespace(start, other_start)
    first, second, between = end - start, other_end - other_start, start - other_start
    a, b, c = dot(first, first), dot(first, second), dot(second, second)
    d, e = dot(first, between), dot(second, between)
    along_first = xp.clip((b * e - c * d) / xp.maximum(a * c - b * b, 1e-6 * a * c), 0, 1)
    along_second = xp.clip((b * along_first + e) / c, 0, 1)
    along_first = xp.clip((b * along_second - d) / a, 0, 1)
    point = start + along_first[..., None] * first
    return point, point - other_start - along_second[..., None] * second


def segment_to_box(
    start: Float[Array, "... 3"],
    end: Float[Array, "... 3"],
    low: Float[Array, "... 3"],
    high: Float[Array, "... 3"],
) -> tuple[Float[Array, "... 3"], Float[Array, "... 3"]]:
    """The vector is zero where the segment enters the axis-aligned box."""
    xp = namespace(start, low)
    direction = end - start
    start, direction, low, high = (part[..., None, :] for part in (start, direction, low, high))

    def outside(along: Array) -> Array:
        point = start + along[..., None] * direction
        return point - xp.clip(point, low, high)

    # The slope of the squared distance rises along the segment, and is linear between the places where
    # the segment crosses the planes of the faces. Its zero lies between two of those, or the ends.
    step = xp.where(abs(direction) < 1e-6, 1e-6, direction)
    to_low, to_high = ((low - start) / step)[..., 0, :], ((high - start) / step)[..., 0, :]
    kinks = xp.clip(xp.concatenate([to_low, to_high], axis=-1), 0, 1)
    falling = dot(outside(kinks), direction) < 0
    before = xp.where(falling, kinks, 0).max(axis=-1, keepdims=True)
    after = xp.where(falling, 1, kinks).min(axis=-1, keepdims=True)
    fall, rise = -dot(outside(before), direction), dot(outside(after), direction)
    nearest = before + (after - before) * xp.clip(fall / xp.maximum(fall + rise, 1e-9), 0, 1)
    return (start + nearest[..., None] * direction)[..., 0, :], outside(nearest)[..., 0, :]
