"""The cloths that the tasks handle. Each is made lying flat on the table, about the origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TOWEL_SIDE_M = 0.4
SHIRT_SPAN_M = 0.56  # from cuff to cuff
THICKNESS_M = 0.002


@dataclass(frozen=True)
class Garment:
    shape: dict[str, Any]  # the cloth's `grid` or `mesh`
    flat: NDArray[Any]  # [vertices, 3]
    spacing: float  # m between neighbours
    area: float  # m² of the table that it covers when flat
    corners: NDArray[Any]  # the vertices by which a person would take it
    fold_axes: tuple[int, ...]  # those of the world's axes across which it is symmetric


def _nearest(flat: NDArray[Any], places: list[tuple[float, float]]) -> NDArray[Any]:
    return np.array([np.argmin(np.linalg.norm(flat[:, ::2] - place, axis=1)) for place in places])


def towel(resolution: int) -> Garment:
    """A square with `resolution` nodes along each side."""
    half = TOWEL_SIDE_M / 2
    x, z = np.meshgrid(*[np.linspace(-half, half, resolution)] * 2)
    flat = np.stack([x, np.full_like(x, THICKNESS_M), z], axis=-1).reshape(-1, 3)
    grid = {
        "nodes": [resolution] * 2,
        "origin": flat[0].tolist(),
        "u": [2 * half, 0, 0],
        "v": [0, 0, 2 * half],
    }
    corners = _nearest(flat, [(-half, -half), (-half, half), (half, -half), (half, half)])
    return Garment({"grid": grid}, flat, TOWEL_SIDE_M / (resolution - 1), TOWEL_SIDE_M**2, corners, (0, 2))


def shirt(resolution: int) -> Garment:
    """A child's T-shirt, with `resolution` nodes from cuff to cuff.

    Its front and back are one T-shaped grid, twice. They share the nodes of their outline, which are the
    seams, except at the neck, the cuffs and the hem.
    """
    across = resolution - 1  # this and the next four count cells
    length, sleeve_length, sleeve_width = round(0.8 * across), round(0.2 * across), round(0.3 * across)
    shoulder = round(0.36 * across)  # from a cuff to the neck
    spacing = SHIRT_SPAN_M / across

    row, column = np.indices((length + 1, across + 1))
    from_cuff = np.minimum(column, across - column)
    is_cloth = (from_cuff >= sleeve_length) | (row <= sleeve_width)
    is_seam = (
        ((row == 0) & (from_cuff <= shoulder))
        | ((row == sleeve_width) & (from_cuff <= sleeve_length))
        | ((row >= sleeve_width) & (from_cuff == sleeve_length))
    )
    is_doubled = is_cloth & ~is_seam
    back = np.cumsum(is_cloth).reshape(row.shape) - 1
    front = np.where(is_doubled, is_cloth.sum() + np.cumsum(is_doubled).reshape(row.shape) - 1, back)

    flat = np.empty((is_cloth.sum() + is_doubled.sum(), 3))
    for vertices, side in ((back, -1), (front, 1)):
        y = THICKNESS_M * np.where(is_seam, 1.75, 1.75 + 0.75 * side)
        grid = np.stack([(column - across / 2) * spacing, y, (row - length / 2) * spacing], axis=-1)
        flat[vertices[is_cloth]] = grid[is_cloth]

    def cells_of(nodes: NDArray[Any]) -> NDArray[Any]:
        return np.stack([nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]], axis=-1)

    is_cell = cells_of(is_cloth).all(axis=-1)
    halves = [[0, 1, 2], [0, 2, 3]]
    triangles = [cells_of(front)[is_cell][:, halves], cells_of(back)[is_cell][:, halves][..., ::-1]]
    mesh = {"positions": flat, "triangles": np.concatenate(triangles).reshape(-1, 3)}
    x, z, side_seam = SHIRT_SPAN_M / 2, length / 2 * spacing, (across / 2 - sleeve_length) * spacing
    corners = _nearest(flat, [(-x, -z), (-side_seam, z), (x, -z), (side_seam, z)])
    return Garment({"mesh": mesh}, flat, spacing, float(is_cell.sum() * spacing**2), corners, (0,))


GARMENTS = {"towel": towel, "shirt": shirt}
