"""What a camera sees, as points in the world."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def point_cloud(frame: Mapping[str, NDArray[Any]], camera: str) -> NDArray[np.float32]:
    """The point that each pixel sees, as [height, width, 3] in the world's axes, and NaN where there is none.

    The frame needs the camera's `depth`, `intrinsics` and `pose`. A batch's gives a cloud for each world.
    """
    for name in (f"{camera}.{field}" for field in ("depth", "intrinsics", "pose")):
        if name not in frame:
            raise KeyError(
                f"a point cloud needs the field {name!r}; the frame has {', '.join(frame) or 'none'}"
            )
    depth = frame[f"{camera}.depth"]
    intrinsics = frame[f"{camera}.intrinsics"][..., None, None, :, :]
    pose = frame[f"{camera}.pose"][..., None, None, :]
    row, column = np.indices(depth.shape[-2:], np.float32)
    right = (column - intrinsics[..., 0, 2]) / intrinsics[..., 0, 0]
    up = (intrinsics[..., 1, 2] - row) / intrinsics[..., 1, 1]
    local = np.stack([right * depth, up * depth, -depth], axis=-1)

    axis, real = pose[..., 3:6], pose[..., 6:]  # of the quaternion
    turned = local + 2 * np.cross(axis, np.cross(axis, local) + real * local)
    return np.where(depth[..., None] > 0, turned + pose[..., :3], np.nan).astype(np.float32)
