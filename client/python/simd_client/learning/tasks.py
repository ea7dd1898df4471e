"""What each task sets up, how it is scored, and what a script would do next."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .garments import Garment

Fields = Mapping[str, NDArray[Any]]  # of one world's frame
Move = tuple[int, NDArray[Any]]  # a vertex to take, and the point at which to let it go

RELEASE_HEIGHT_M = 0.03
RAIL_HEIGHT_M, RAIL_Z_M = 0.35, 0.2


def fit_on_table(shape: NDArray[Any], positions: NDArray[Any], by: Any = slice(None)) -> NDArray[Any]:
    """`shape`, slid, turned and perhaps turned over, so that its vertices `by` best match `positions`.

    This is the orthogonal Procrustes problem, in x and z. The result is at the height for letting go.
    """
    own, target = shape[:, ::2] - shape[by, ::2].mean(axis=0), positions[by, ::2].astype(float)
    centre = target.mean(axis=0)
    left, _, right = np.linalg.svd(own[by].T @ (target - centre))
    fitted: NDArray[Any] = np.insert(own @ left @ right + centre, 1, RELEASE_HEIGHT_M, axis=1)
    return fitted


def _misses(goal: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.linalg.norm((goal - positions)[:, ::2], axis=1))


class Task(ABC):
    solved_at: float  # the score
    carry_height: float  # m, at which pick-and-place crosses the table
    starts_crumpled = False
    share_while_held = 1.0  # of the score, which counts until the hands let go
    start_z = 0.0  # m, of the cloth's middle
    most_yaw = np.pi  # radians, by which it is turned at random
    furniture: Mapping[str, Any] = {}  # colliders beside the table

    def __init__(self, garment: Garment) -> None:
        self.garment = garment

    @abstractmethod
    def score(self, fields: Fields, labels: Mapping[str, int]) -> float:
        """From 0 to 1."""

    @abstractmethod
    def suggest(self, positions: NDArray[Any], hands: int) -> list[Move]:
        """The next move of a simple script, for each hand."""

    def _worst_corners(self, goal: NDArray[Any], positions: NDArray[Any], hands: int) -> list[Move]:
        corners = self.garment.corners
        worst = corners[np.argsort(-_misses(goal, positions)[corners], kind="stable")]
        return [(corner, goal[corner]) for corner in worst[:hands]]


class Flatten(Task):
    """Scored by the area that the cloth covers in the camera's view, over what it covers when flat."""

    solved_at, carry_height, starts_crumpled = 0.9, 0.08, True

    def score(self, fields: Fields, labels: Mapping[str, int]) -> float:
        depths = fields["top.depth"][fields["top.labels"] == labels["cloth"]]
        pixel_areas = (depths / fields["top.intrinsics"][0, 0]) ** 2
        return min(float(pixel_areas.sum()) / self.garment.area, 1.0)

    def suggest(self, positions: NDArray[Any], hands: int) -> list[Move]:
        """Pulls a corner a little past its place in the flat garment, which draws out the slack."""
        goal = fit_on_table(1.15 * self.garment.flat, positions)
        goal[:, ::2] -= 0.2 * goal[:, ::2].mean(axis=0)  # and towards the middle of the table
        return self._worst_corners(goal, positions, hands)


class Fold(Task):
    """Scored by the vertices' mean distance from a fold in half, wherever that lies: 0 when flat, 1 on it."""

    solved_at, carry_height = 0.8, 0.12

    def _folded(self, axis: int) -> NDArray[Any]:
        shape = self.garment.flat.copy()
        shape[:, axis] = np.abs(shape[:, axis])
        return shape

    def _error(self, axis: int, positions: NDArray[Any]) -> float:
        """As a share of the flat garment's."""
        now, flat = (
            _misses(fit_on_table(self._folded(axis), each), each).mean()
            for each in (positions, self.garment.flat)
        )
        return float(now / flat)

    def score(self, fields: Fields, labels: Mapping[str, int]) -> float:
        return max(
            0.0, *(1 - self._error(axis, fields["cloth.positions"]) for axis in self.garment.fold_axes)
        )

    def suggest(self, positions: NDArray[Any], hands: int) -> list[Move]:
        """Lays the corners of one half on those of the other."""
        axis = self.garment.fold_axes[0]
        goal = fit_on_table(self._folded(axis), positions, by=self.garment.flat[:, axis] > 0)
        return self._worst_corners(goal, positions, hands)


class Hang(Task):
    """Scored by the share of the cloth that is off the table, while the rail bears some of it."""

    solved_at, carry_height, start_z, most_yaw = 0.95, 0.5, -0.15, np.pi / 6
    share_while_held = 0.25  # or it would pay as well to hold the cloth against the rail
    furniture = {
        "rail": {
            "capsule": {"radius": 0.015, "length": 1.2},
            "position": [0, RAIL_HEIGHT_M, RAIL_Z_M],
            "rotation": [0, 0, 90],
            "friction": 1,
        }
    }

    def score(self, fields: Fields, labels: Mapping[str, int]) -> float:
        if fields["rail.force"][1] >= 0:
            return 0.0
        return float(np.mean(fields["cloth.positions"][:, 1] > RELEASE_HEIGHT_M))

    def suggest(self, positions: NDArray[Any], hands: int) -> list[Move]:
        """Draws the corners that are nearest to the rail over it, by half the cloth's length."""
        corners = self.garment.corners
        taken = corners[np.argsort(-positions[corners, 2], kind="stable")[:hands]]
        flat = self.garment.flat
        beyond = np.linalg.norm(flat[taken].mean(axis=0) - flat.mean(axis=0))
        places = np.tile([0.0, RAIL_HEIGHT_M - beyond * 0.3, RAIL_Z_M + beyond * 0.9], (hands, 1))
        places[:, 0] = positions[taken, 0] - positions[taken, 0].mean()
        return list(zip(taken, places, strict=True))


TASKS: dict[str, type[Task]] = {"flatten": Flatten, "fold": Fold, "hang": Hang}
