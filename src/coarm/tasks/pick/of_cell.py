"""The picking task as a user's cell sets it."""

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.physics.items import ObjectSet, read_mesh
from coarm.physics.pile import Layout
from coarm.physics.suction import Cup
from coarm.tasks.pick.scenes import SceneSettings
from coarm.tasks.pick.view import Zone

SUCTION_TOOLS = ("epick", "vacuum")


def zone_of(cell: Cell) -> Zone:
    pick, low, high = cell.pick, cell.workspace.min, cell.workspace.max
    x, y = pick.centre or ((low[0] + high[0]) / 2, (low[1] + high[1]) / 2)
    return Zone((x, y, cell.table.height), pick.size, pick.tallest, pick.tote_height)


def with_a_tool(cell: Cell) -> Cell:
    """In simulation, a cell without a tool picks with an EPick."""
    return cell.changed(tool={"kind": "epick"}) if cell.tool.kind == "none" else cell


def cup_of(cell: Cell) -> Cup:
    if cell.tool.kind not in ("none", *SUCTION_TOOLS):
        raise InputError(f"tool.kind is {cell.tool.kind}, and picking is by suction. Use epick or vacuum.")
    tool, radius = with_a_tool(cell).tool, cell.pick.cup_diameter / 2
    return Cup(
        radius=radius, force=cell.pick.cup_force, stem=max(tool.tip_length, 0.01), body_radius=tool.radius
    )


def scenes_of(cell: Cell, objects: ObjectSet = "mixed", layout: Layout = "heap") -> SceneSettings:
    own = tuple(read_mesh(path, cell.pick.mesh_unit) for path in cell.pick.meshes)
    return SceneSettings(objects, layout, own_forms=own, zone=zone_of(cell), cup=cup_of(cell))


def require_suction(cell: Cell) -> None:
    if cell.tool.kind not in SUCTION_TOOLS:
        raise InputError(
            f"tool.kind is {cell.tool.kind}, and picking needs suction: set it to epick or vacuum."
        )
