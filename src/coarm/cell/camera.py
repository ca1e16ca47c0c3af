"""The [camera] section of cell.toml."""

from typing import Annotated

from pydantic import Field

from coarm.cell.section import CellPath, Number, Section


class CameraSection(Section):
    """The camera that finds markers and things to pick."""

    source: str | None = Field(
        default=None,
        description="webcam://0, realsense://, kinect://, ros2://NAMESPACE, or stand-in://HOST:PORT",
        examples=["realsense://"],
    )
    intrinsics: CellPath | None = Field(
        default=None,
        description="from `coarm calibrate camera`, ROS or OpenCV; left out, what the camera reports",
        examples=["camera.json"],
    )
    pose: CellPath | None = Field(
        default=None,
        description="from `coarm calibrate hand-eye` or `table`, easy_handeye, or a 4x4 matrix",
        examples=["camera-pose.json"],
    )
    reference: CellPath | None = Field(
        default=None,
        description="its view when calibrated, with the arm at home; shows whether it has moved since",
        examples=["camera-pose.reference.png"],
    )
    depth_unit: Annotated[Number, Field(gt=0, le=1)] | None = Field(
        default=None,
        description="metres a count of integer depth, where the source does not say",
        examples=[0.001],
    )
    latency: Number = Field(
        default=0.1,
        ge=0,
        le=0.3,
        description="seconds from a frame's exposure to its arrival; only for following a marker",
    )
    marker_size: Annotated[Number, Field(ge=0.005, le=1)] | None = Field(
        default=None,
        description="the side of a marker's black square, measured on the print",
        examples=[0.05],
    )
    dictionary: str | None = Field(
        default=None,
        description="of the markers; left out, whichever fits",
        examples=["ARUCO_ORIGINAL"],
    )
