"""The pattern-cutting exercise: forceps tension gauze, and scissors cut out a marked circle.

python pattern_cutting.py    # needs a running daemon; `simview pattern` watches

A scripted trainee cuts in from a free edge and then round the mark, aiming each snip at where the mark now
is. Both tools are driven, so neither can pull harder than a hand would. The result is scored from the frame.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import simd_client
from numpy.typing import NDArray

Array = NDArray[Any]

RATE, NODES = 60, 33
SIDE_M, RADIUS_M = 0.075, 0.02  # of the gauze and of the mark
# The edges overlap, so their crossing runs from the hinge towards the tips as they close. A snip stops at
# REACH_M from the hinge, short of the tips.
BLADE_M, OVERLAP_M, REACH_M, SNIP_M = 0.012, 0.0005, 0.007, 0.003
OPEN_DEGREES, SHUT_DEGREES = 25, 6.3
TENSION_N, MOST_SNIPS = 0.02, 90


class Score(NamedTuple):
    pieces: int
    worst_miss_m: float  # of the disc's rim from the mark
    most_pull_n: float  # on a clamp


def hinges(degrees: float) -> dict[str, Any]:
    return {"upper_hinge": {"rotation": [-degrees, 0, 0]}, "lower_hinge": {"rotation": [degrees, 0, 0]}}


def scene(rate: int = RATE) -> dict[str, Any]:
    half = SIDE_M / 2
    tools: dict[str, Any] = {
        "forceps": {"pivot": True, "drive": {"max_force": TENSION_N}},
        "scissors": {
            "pivot": True,
            "drive": {"max_force": 2},
            "position": [mark(0)[0], 0, -half - 2 * BLADE_M],
        },
    }
    for name, side in ("upper", 1), ("lower", -1):  # the blades point along z, and are hinged about x
        tools[f"{name}_hinge"] = {"pivot": True, "parent": "scissors"} | hinges(OPEN_DEGREES)[f"{name}_hinge"]
        place = [side * 0.00015, side * (0.0006 - OVERLAP_M), BLADE_M / 2]
        tools[name] = {
            "box": {"size": [0.0003, 0.0012, BLADE_M]},
            "parent": f"{name}_hinge",
            "position": place,
        }
        tools[f"{name}_jaw"] = {
            "capsule": {"radius": 0.0008, "length": 0.02},
            "parent": "forceps",
            "position": [side * 0.002, 0.012, 0],
            "rotation": [0, 0, -side * 7],
        }
    grid = {"nodes": [NODES, NODES], "origin": [-half, 0, -half], "u": [SIDE_M, 0, 0], "v": [0, 0, SIDE_M]}
    return {
        "name": "pattern",
        "rate": rate,
        "cloths": {"gauze": {"grid": grid, "material": "gauze"}},
        "pins": {
            "left": {"cloth": "gauze", "nodes": list(range(0, NODES**2, NODES))},
            "right": {"cloth": "gauze", "nodes": list(range(NODES - 1, NODES**2, NODES))},
            "grasp": {"cloth": "gauze", "sphere": {"radius": 0.003}, "parent": "forceps"},
        },
        "colliders": tools,
        "scissors": {"pair": {"blades": ["upper", "lower"]}},
    }


def mark(along_m: Any) -> Array:
    """A place on the line, on the flat gauze and from its centre. A lead-in meets the circle at 45°."""
    inset = RADIUS_M / np.sqrt(2)
    past = along_m - (SIDE_M / 2 - inset)
    angle = np.maximum(past, 0) / RADIUS_M - np.pi / 4
    return np.stack([RADIUS_M * np.cos(angle), RADIUS_M * np.sin(angle) + np.minimum(past, 0)], axis=-1)


def flat_corners(frame: simd_client.Frame) -> Array:
    """Each triangle's corners on the flat gauze, from its centre."""
    corners: Array = (frame["gauze.uvs"].astype(float) - 0.5) * SIDE_M
    return corners


def locate(frame: simd_client.Frame, place: Array) -> tuple[Array, Array]:
    """Where a point of the flat gauze is now, and the gauze's upper normal there."""
    corners = flat_corners(frame)
    ahead, behind = np.roll(corners, -1, axis=1) - place, np.roll(corners, 1, axis=1) - place
    areas = ahead[..., 0] * behind[..., 1] - ahead[..., 1] * behind[..., 0]
    weights = areas / areas.sum(axis=1, keepdims=True)
    triangle = weights.min(axis=1).argmax()
    vertices = frame["gauze.triangles"][triangle]
    normal = weights[triangle] @ frame["gauze.normals"][vertices]
    return weights[triangle] @ frame["gauze.positions"][vertices], normal * np.sign(normal[1])


def aim(frame: simd_client.Frame, start: Array, end: Array) -> dict[str, Any]:
    """The pose at which the scissors lie along the gauze from one mark, and reach the next."""
    (heel, _), (tip, normal) = locate(frame, start + 0.1 * (end - start)), locate(frame, end)
    along = (tip - heel) / np.linalg.norm(tip - heel)
    yaw, pitch = np.arctan2(along[0], along[2]), -np.arcsin(along[1])
    roll = -np.arcsin(normal @ [np.cos(yaw), 0, -np.sin(yaw)])
    (cy, cp, cr), (sy, sp, sr) = (
        np.cos(np.array([yaw, pitch, roll]) / 2),
        np.sin(np.array([yaw, pitch, roll]) / 2),
    )
    rotation = [
        cy * sp * cr + sy * cp * sr,
        sy * cp * cr - cy * sp * sr,
        cy * cp * sr - sy * sp * cr,
        cy * cp * cr + sy * sp * sr,
    ]
    return {"position": tip - REACH_M * along, "rotation": rotation}


def progress(frame: simd_client.Frame, before_m: float) -> float:
    """How far along the line the cut has got. Cuts add vertices after the given ones."""
    added = flat_corners(frame)[frame["gauze.triangles"] >= NODES**2]
    stations = before_m + np.linspace(0, 1.5 * SNIP_M, 30)
    distances = np.linalg.norm(added[:, None] - mark(stations), axis=-1)
    near = distances.min(axis=1) < SNIP_M / 2
    return float(stations[distances[near].argmin(axis=1).max(initial=0)])


def moves(world: simd_client.World) -> Iterator[tuple[dict[str, Any], float]]:
    """Each is a patch for the colliders, and the seconds that it takes."""
    yield {"forceps": {"position": [0, 0.003, 0]}}, 0.3
    done_m = 0.0
    for _ in range(MOST_SNIPS):
        yield {"scissors": aim(world.frame(), mark(done_m), mark(done_m + SNIP_M))}, 0.1
        yield hinges(SHUT_DEGREES), 0.1
        yield hinges(OPEN_DEGREES), 0.1
        done_m = progress(world.frame(), done_m)
        if world.info()["cloths"]["gauze"]["pieces"] > 1:
            break
    yield {"forceps": {"position": [0, 0.03, 0]}}, 1


def rim_of_disc(frame: simd_client.Frame) -> Array:
    """The flat places of the border of the piece that holds the gauze's centre."""
    triangles = frame["gauze.triangles"]
    in_piece = np.arange(len(frame["gauze.positions"])) == NODES**2 // 2
    while (reached := in_piece[triangles].any(axis=1)).sum() > in_piece[triangles].all(axis=1).sum():
        in_piece[triangles[reached]] = True
    sides = np.sort(
        np.stack([triangles[reached], np.roll(triangles[reached], -1, axis=1)], axis=-1).reshape(-1, 2)
    )
    _, first, uses = np.unique(sides, axis=0, return_index=True, return_counts=True)
    rim: Array = flat_corners(frame)[reached].reshape(-1, 2)[first[uses == 1]]
    return rim


def exercise(world: simd_client.World, *, paced: bool = False) -> Score:
    rate, most_pull = world.info()["rate"], 0.0
    for colliders, seconds in moves(world):
        began = time.monotonic()
        world.step(round(seconds * rate), {"colliders": colliders}, over=seconds)
        most_pull = max(most_pull, float(np.linalg.norm(world.frame()["left.force"])))
        if paced:
            time.sleep(max(0, began + seconds - time.monotonic()))
    misses = np.abs(np.linalg.norm(rim_of_disc(world.frame()), axis=1) - RADIUS_M)
    return Score(world.info()["cloths"]["gauze"]["pieces"], float(misses.max()), most_pull)


def main() -> None:
    parser = argparse.ArgumentParser(description="Scissors cut a marked circle out of gauze.")
    parser.add_argument("--socket", help="the daemon's, if not the default")
    with simd_client.connect(parser.parse_args().socket) as client:
        score = exercise(client.create(scene(), paused=True, replace=True), paced=True)
    print(f"{score.pieces} pieces; the cut is within {1000 * score.worst_miss_m:.1f} mm of the mark")
    print(f"the most pull on a clamp was {score.most_pull_n:.2f} N")


if __name__ == "__main__":
    main()
