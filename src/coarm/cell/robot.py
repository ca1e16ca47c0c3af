"""The sections of cell.toml that describe the real robot."""

from coarm.cell.section import Section


class RobotSection(Section):
    pass
