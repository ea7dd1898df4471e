"""A dress as a modelling program might leave it: graded and irregular."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Metres, from the neck to the hem.
HEIGHTS = [1.4, 1.35, 1.2, 1.0, 0.85, 0.2]
RADII = [0.07, 0.19, 0.17, 0.13, 0.19, 0.38]
GRADING = 3  # edges at the hem are this many times as long as at the neck
JITTER = 0.25  # of an edge


def rings_for(edge: float) -> Array:
    """The height, radius and edge length of each ring of nodes, given the edge length at the neck."""
    along = np.cumsum([0, *np.hypot(np.diff(HEIGHTS), np.diff(RADII))])
    places, edges = [0.0], [edge]
    while (place := places[-1] + edges[-1] * np.sqrt(3) / 2) < along[-1]:
        places.append(place)
        edges.append(edge * (1 + (GRADING - 1) * place / along[-1]))
    return np.array([np.interp(places, along, HEIGHTS), np.interp(places, along, RADII), edges])


def stitch(upper: Array, lower: Array) -> Array:
    """Triangles between two rings, given as rising turns, whose nodes are numbered one ring after the other.

    Each triangle advances on the ring whose next edge has the earlier middle.
    """
    middles = [(turns + np.append(turns[1:], turns[0] + 1)) / 2 for turns in (upper, lower)]
    on_upper = np.argsort(np.concatenate(middles)) < len(upper)
    above, below = np.cumsum(on_upper) - on_upper, np.cumsum(~on_upper) - ~on_upper
    reached = np.where(on_upper, (above + 1) % len(upper), len(upper) + (below + 1) % len(lower))
    return np.stack([above % len(upper), len(upper) + below % len(lower), reached], axis=1)


def dress(nodes: int, *, shuffled: bool = True) -> tuple[Array, Array]:
    """The positions and triangles of about this many nodes, in no order or else ring by ring."""
    random = np.random.default_rng(nodes)
    _, radii, edges = rings_for(0.01)
    heights, radii, edges = rings_for(0.01 * np.sqrt(np.sum(2 * np.pi * radii / edges) / nodes))
    counts = np.rint(2 * np.pi * radii / edges).astype(int)
    turns = [(np.arange(n) + random.random() + random.uniform(-JITTER, JITTER, n)) / n for n in counts]
    firsts = np.cumsum(counts) - counts
    triangles = np.concatenate([firsts[k] + stitch(turns[k], turns[k + 1]) for k in range(len(turns) - 1)])

    rings = np.arange(len(counts))
    ring = np.repeat(rings, counts) + random.uniform(-JITTER, JITTER, counts.sum())
    height, angle = np.interp(ring, rings, heights), 2 * np.pi * np.concatenate(turns)
    pleats = 1 + 0.08 * np.clip(1 - height, 0, None) * np.sin(9 * angle)
    radius = np.interp(ring, rings, radii) * pleats
    positions = np.stack([radius * np.cos(angle), height, 0.7 * radius * np.sin(angle)], axis=1)

    if shuffled:
        order = random.permutation(len(positions))
        positions, triangles = positions[order], np.argsort(order)[random.permutation(triangles)]
    return positions, triangles


def as_mesh(positions: Array, triangles: Array) -> dict[str, bytes]:
    return {"positions": positions.astype("<f4").tobytes(), "triangles": triangles.astype("<u4").tobytes()}


def hung_by_one_side(positions: Array, triangles: Array, **cloth: object) -> dict[str, Any]:
    """A scene in which a garment is let go from the hundredth of its nodes that have the lowest x."""
    side = np.argsort(positions[:, 0])[: max(len(positions) // 100, 2)]
    return {
        "air": {"density": 0},
        "cloths": {"sheet": {"mesh": as_mesh(positions, triangles), "self_collision": False, **cloth}},
        "pins": {"corners": {"cloth": "sheet", "nodes": side.tolist()}},
    }
