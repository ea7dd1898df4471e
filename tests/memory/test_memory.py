"""What a cloth holds, and that steps allocate nothing. Sanitizers change both, so these count as slow."""

import re
from pathlib import Path

import numpy as np
import pytest
from bench.garment import as_mesh, dress
from harness import BUILD

pytestmark = pytest.mark.slow
NODES = 160 * 160
FLOOR = {"plane": {"normal": [0, 1, 0]}}


def resident_bytes(sim, key):
    status = Path(f"/proc/{sim.process.pid}/status").read_text()
    return 1024 * int(re.search(rf"{key}:\s*(\d+)", status)[1])


def lying_sheet(side, size):
    return {"grid": {"nodes": [side, side], "origin": [0, 0.001, 0], "u": [size, 0, 0], "v": [0, 0, size]}}


def standing_dress(nodes):
    positions, triangles = dress(nodes)
    mesh = as_mesh(positions, triangles) | {"scale": 2}
    return {"mesh": mesh, "position": [0, 0.001 - 2 * float(positions[:, 1].min()), 0]}


def make_cloths(kind):
    """About NODES nodes. A pile is of sheets that are pressed a little closer than they are thick."""
    if kind != "pile":
        return {"c": lying_sheet(160, 3) if kind == "grid" else standing_dress(NODES)}
    sheet = lying_sheet(64, 1.2) | {"thickness": 0.002}
    return {f"c{k}": sheet | {"position": [0.003 * k, 0.0019 * k, 0.002 * k]} for k in range(6)}


def measure_scene(sim, **scene):
    """A world, the daemon's peak in making and stepping it, and its own estimate of that."""
    sim.create("first", cloths={"c": lying_sheet(4, 1)}, colliders={"floor": FLOOR}).step()  # loads the code
    before = resident_bytes(sim, "VmRSS")
    world = sim.create(**scene, rate=2000).step(4)  # every slot of the segment is then filled
    return world, resident_bytes(sim, "VmHWM") - before, world.info()["memory_bytes"]


def measure_peak(sim, kind, colliders, **keys):
    """The same in bytes a node."""
    cloths = {name: cloth | keys for name, cloth in make_cloths(kind).items()}
    world, peak, estimate = measure_scene(sim, cloths=cloths, colliders=colliders)
    nodes = sum(cloth["nodes"] for cloth in world.info()["cloths"].values())
    print(f"{peak / nodes:.0f} bytes a node, estimated as {estimate / nodes:.0f}")
    return world, peak / nodes, estimate / nodes


@pytest.mark.parametrize("kind", ["grid", "mesh", "pile"])
def test_default_cloth_in_contact_takes_under_three_kilobytes_a_node(sim, kind):
    _, peak, _ = measure_peak(sim, kind, {"floor": FLOOR})
    assert peak < 3000


@pytest.mark.parametrize("kind", ["grid", "mesh", "pile"])
def test_the_estimate_covers_the_peak_closely_in_contact(sim, kind):
    world, peak, estimate = measure_peak(sim, kind, {"floor": FLOOR})
    assert world["floor.force"][1] < 0
    assert kind != "pile" or world.info()["contact"]["contacts"] > NODES
    assert peak < estimate < 1.5 * peak


def test_the_estimate_covers_a_fine_mesh_collider_under_a_small_cloth(sim):
    row, column = np.divmod(np.arange(300 * 300), 300)
    cells = np.flatnonzero((row < 299) & (column < 299))
    triangles = (cells[:, None] + [0, 300, 1, 1, 300, 301]).reshape(-1, 3)
    ground = as_mesh(np.stack([column, 0 * row, row], axis=1) / 100, triangles)
    scene = {"cloths": {"c": lying_sheet(16, 0.3)}, "colliders": {"ground": {"mesh": ground}}}
    world, peak, estimate = measure_scene(sim, **scene)
    assert world["ground.force"][1] < 0
    assert peak < estimate < 2 * peak


def test_the_estimate_covers_many_small_cloths_and_colliders(sim):
    cloths = {f"c{k}": lying_sheet(3, 0.1) | {"position": [k, 0, 0]} for k in range(300)}
    balls = {f"b{k}": {"sphere": {"radius": 0.05}, "position": [k, -0.05, 0]} for k in range(300)}
    _, peak, estimate = measure_scene(sim, cloths=cloths, colliders=balls)
    assert peak < estimate


@pytest.mark.parametrize("kind", ["grid", "mesh"])
@pytest.mark.parametrize("solver", ["xpbd", "rk4"])
def test_the_estimate_covers_the_peak_closely_where_no_room_is_held_for_contacts(sim, kind, solver):
    _, peak, estimate = measure_peak(sim, kind, {}, solver=solver, self_collision=False)
    assert peak < estimate < 2 * peak


def test_the_estimate_covers_a_narrow_grid(sim):
    """Its rows fill no whole number of blocks."""
    grid = {"nodes": [33, NODES // 33], "u": [0.3, 0, 0], "v": [0, 0, 7]}
    _, peak, estimate = measure_peak(sim, "grid", {}, grid=grid, self_collision=False)
    assert peak < estimate


def dragged_over_a_ball():
    """The ramps last longer than the test."""
    sheet = {"grid": {"nodes": [24, 24], "origin": [-0.5, 0.52, -0.5], "u": [1, 0, 0], "v": [0, 0, 1]}}
    drift = {"pins": {"grip": {"position": [0, 0.2, 0]}}, "colliders": {"ball": {"position": [0.1, 0.25, 0]}}}
    return {
        "cloths": {"c": sheet},
        "pins": {"grip": {"cloth": "c", "nodes": [0]}},
        "colliders": {"ball": {"sphere": {"radius": 0.25}, "position": [0, 0.25, 0]}, "floor": FLOOR},
        "timeline": [{"at": 0, "over": 20, "patch": drift | {"air": {"wind": [0.5, 0, 0]}}}],
        "publish": ["c.velocities", "c.strain"],
    }


def layers_on_a_deforming_mesh():
    corners = [[-1, 0, -1], [2, 0, -1], [0, 0, 2], [0, -1, 0]]
    solid = {"positions": corners, "triangles": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]}
    tilt = {"colliders": {"solid": {"mesh": {"positions": [[-1, 0.3, -1], *corners[1:]]}}}}
    upper = lying_sheet(9, 0.2) | {"position": [0.01, 0.005, 0.01], "layer": 1}
    return {
        "cloths": {"lower": lying_sheet(12, 0.3), "upper": upper},
        "colliders": {"solid": {"mesh": solid}},
        "timeline": [{"over": 20, "patch": tilt}],
    }


def sheets_held_crossed():
    """Pins hold both rims, so the untangler works in every step."""
    upright = {"grid": {"nodes": [9, 9], "origin": [0.11, -0.09, 0.02], "u": [0, 0.2, 0], "v": [0, 0, 0.2]}}
    rim = [k for k in range(81) if k // 9 in (0, 8) or k % 9 in (0, 8)]
    return {
        "cloths": {"level": lying_sheet(9, 0.25), "upright": upright},
        "pins": {f"{name}_rim": {"cloth": name, "nodes": rim} for name in ("level", "upright")},
        "timeline": [{"over": 20, "patch": {"air": {"wind": [1, 0, 0]}}}],
    }


def stirred_plume():
    stir = {"colliders": {"ball": {"position": [0.6, 0.6, 0.5]}}, "emitters": {"fire": {"density": 9}}}
    return {
        "smoke": {"cells": [24] * 3, "cell_size": 1 / 24, "vorticity": 2, "viscosity": 1e-4},
        "emitters": {"fire": {"sphere": {"radius": 0.1}, "position": [0.5, 0.2, 0.5], "temperature": 30}},
        "colliders": {"ball": {"sphere": {"radius": 0.15}, "position": [0.4, 0.6, 0.5]}},
        "timeline": [{"at": 0, "over": 20, "patch": stir}],
        "publish": ["smoke.velocity"],
    }


def plume_under_a_sheet():
    sheet = {"grid": {"nodes": [12, 12], "origin": [0.2, 0.9, 0.2], "u": [0.6, 0, 0], "v": [0, 0, 0.6]}}
    corners = {"cloth": "c", "nodes": [0, 11, 132, 143]}
    return stirred_plume() | {"cloths": {"c": sheet}, "pins": {"corners": corners}}


def plume_round_a_deforming_mesh():
    """It is welded in every step. The emitter outside the grid is a trouble in every step."""
    corners = [[0.3, 0.5, 0.3], [0.7, 0.5, 0.3], [0.5, 0.5, 0.7], [0.5, 0.8, 0.5]]
    solid = {"positions": corners, "triangles": [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]}
    stretch = {"colliders": {"solid": {"mesh": {"positions": [*corners[:3], [0.6, 0.9, 0.5]]}}}}
    scene = stirred_plume()
    scene["emitters"]["lost"] = {"sphere": {"radius": 0.1}, "position": [9, 0, 0], "density": 1}
    return scene | {"colliders": {"solid": {"mesh": solid}}, "timeline": [{"over": 20, "patch": stretch}]}


@pytest.mark.parametrize(
    "scene, busy_figure",
    [
        (dragged_over_a_ball, "contacts"),
        (layers_on_a_deforming_mesh, "contacts"),
        (sheets_held_crossed, "crossings"),
        (stirred_plume, None),
        (plume_under_a_sheet, None),
        (plume_round_a_deforming_mesh, None),
    ],
)
def test_a_step_allocates_nothing_in_the_steady_state(launch, folder, scene, busy_figure):
    """A call allocates, so a long one is compared with a short one. Checkpoints would allocate too."""
    tally = folder / "tally"
    tally.write_bytes(bytes(8))
    sim = launch("--no-state", LD_PRELOAD=str(BUILD / "tests/tally.so"), SIMD_TALLY=str(tally))
    world = sim.create(**scene()).step(180)

    def allocations_in(steps):
        before = int.from_bytes(tally.read_bytes(), "little")
        world.step(steps)
        return int.from_bytes(tally.read_bytes(), "little") - before

    for_a_call = min(allocations_in(1) for _ in range(3))
    beyond = sorted(allocations_in(50) - for_a_call for _ in range(4))
    assert for_a_call > 0
    if busy_figure:
        info = world.info()
        assert info["contact"][busy_figure] > 0 and not any(c["asleep"] for c in info["cloths"].values())
        assert beyond == [0] * 4
    else:  # the smoke's lists grow when they meet a new record, which may still happen now and then
        assert beyond[0] == 0 and sum(beyond) < 10, beyond
