"""What a cloth holds, and that steps allocate nothing. Sanitizers change both, so these count as slow."""

import re
from pathlib import Path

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


def measure_peak(sim, kind, colliders, **keys):
    """A world, and what the daemon's peak in making and stepping it and its own estimate come to a node."""
    cloth = lying_sheet(160, 3) if kind == "grid" else standing_dress(NODES)
    sim.create("first", cloths={"c": lying_sheet(4, 1)}, colliders={"floor": FLOOR}).step()  # loads the code
    before = resident_bytes(sim, "VmRSS")
    world = sim.create(cloths={"c": cloth | keys}, colliders=colliders, rate=2000)
    info = world.step(4).info()  # every slot of the segment is then filled
    nodes = info["cloths"]["c"]["nodes"]
    peak, estimate = (resident_bytes(sim, "VmHWM") - before) / nodes, info["memory_bytes"] / nodes
    print(f"{peak:.0f} bytes a node, estimated as {estimate:.0f}")
    return world, peak, estimate


@pytest.mark.parametrize("kind", ["grid", "mesh"])
def test_default_cloth_in_contact_takes_under_two_kilobytes_a_node(sim, kind):
    world, peak, estimate = measure_peak(sim, kind, {"floor": FLOOR})
    assert world["floor.force"][1] < 0
    assert peak < min(2000, estimate)


@pytest.mark.parametrize("kind", ["grid", "mesh"])
@pytest.mark.parametrize("solver", ["xpbd", "rk4"])
def test_the_estimate_covers_the_peak_closely_where_no_room_is_held_for_contacts(sim, kind, solver):
    _, peak, estimate = measure_peak(sim, kind, {}, solver=solver, self_collision=False)
    assert peak < estimate < 2 * peak


def test_the_estimate_covers_a_narrow_grid_with_cords(sim):
    """A third of its lanes are empty."""
    grid = {"nodes": [33, NODES // 33], "u": [0.3, 0, 0], "v": [0, 0, 7]}
    _, peak, estimate = measure_peak(
        sim, "grid", {}, grid=grid, stretch=1e6, substeps=1, self_collision=False
    )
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


@pytest.mark.parametrize("scene", [dragged_over_a_ball, stirred_plume, plume_under_a_sheet])
def test_a_step_allocates_nothing_in_the_steady_state(launch, folder, scene):
    """A call allocates, so a long one is compared with a short one. Checkpoints would allocate too."""
    tally = folder / "tally"
    tally.write_bytes(bytes(8))
    sim = launch("--no-state", LD_PRELOAD=str(BUILD / "tests/tally.so"), SIMD_TALLY=str(tally))
    world = sim.create(**scene()).step(180)

    def allocations_in(steps):
        before = int.from_bytes(tally.read_bytes(), "little")
        world.step(steps)
        return int.from_bytes(tally.read_bytes(), "little") - before

    # A list of contacts grows when it meets a new record, which may still happen now and then.
    for_a_call = min(allocations_in(1) for _ in range(3))
    beyond = sorted(allocations_in(50) - for_a_call for _ in range(4))
    assert for_a_call > 0 and beyond[0] == 0 and sum(beyond) < 10, beyond
