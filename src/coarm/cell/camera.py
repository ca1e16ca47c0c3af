"""The [camera] section of cell.toml."""

from typing import Annotated

from pydantic import Field

from coarm.cell.section import CellPath, Number, Section


class CameraSection(Section):
    """The camera that finds markers and things to pick."""

    source: str | None = Field(
        None,
        description="Where frames come from: webcam://0, realsense://, kinect://, ros2://NAMESPACE or stand-in.",
        examples=["realsense://"],
    )
    intrinsics: CellPath | None = Field(
        None,
        description="From `coarm calibrate camera`, ROS or OpenCV. Without it, what the camera itself reports.",
        examples=["camera.json"],
    )
    pose: CellPath | None = Field(
        None,
        description="From `coarm calibrate hand-eye` or `table`; or a 4x4 matrix or an easy_handeye file.",
        examples=["camera-pose.json"],
    )
    depth_unit: Annotated[Number, Field(gt=0, le=1)] | None = Field(
        None,
        description="Metres per count of integer depth, where the source does not say.",
        examples=[0.001],
    )
    marker_size: Annotated[Number, Field(ge=0.005, le=1)] | None = Field(
        None, description="Side of a marker's black square, as measured on the print.", examples=[0.05]
    )
    dictionary: str | None = Field(
        None,
        description="The markers' ArUco dictionary. Without it, the one that fits the picture.",
        examples=["ARUCO_ORIGINAL"],
    )
