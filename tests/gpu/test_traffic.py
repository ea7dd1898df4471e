"""What a step asks of a GPU, counted by the stand-in driver: launches, waits and bytes."""

from collections import Counter
from statistics import median

import pytest
from keeping import assert_same
from rig import ON_STANDIN, load_scene, needs_standin

pytestmark = needs_standin

FLOOR = {"plane": {"normal": [0, 1, 0]}}
PLUME = {
    "smoke": {"cells": [32, 32, 32], "cell_size": 1 / 32, "boundary": {"y_max": "outflow"}},
    "emitters": {
        "e": {"sphere": {"radius": 0.1}, "position": [0.5, 0.2, 0.5], "density": 5, "temperature": 100}
    },
}
DRAPE = {
    "cloths": {
        "c": {"grid": {"nodes": [64, 64], "origin": [-0.5, 0.51, -0.5], "u": [1, 0, 0], "v": [0, 0, 1]}}
    },
    "colliders": {"ball": {"sphere": {"radius": 0.25}, "position": [0, 0.25, 0]}, "floor": FLOOR},
}


class Watched:
    def __init__(self, launch, folder):
        self.log = folder / "events"
        self.sim = launch("--no-state", SIMD_STANDIN_LOG=str(self.log), **ON_STANDIN)

    def events_in(self, work, *arguments, **keywords):
        """The total of each kind of event, and under "launches" how many there were of those."""
        self.log.write_text("")
        work(*arguments, **keywords)
        totals = Counter()
        for kind, amount in map(str.split, self.log.read_text().splitlines()):
            totals[kind] += int(amount)
            totals["launches"] += kind == "launch"
        return totals


@pytest.fixture
def watched(launch, folder):
    return Watched(launch, folder)


def published_bytes(world):
    return sum(
        array.nbytes for name, array in world.frame().items() if not name.endswith(("triangles", "uvs"))
    )


@pytest.mark.parametrize(
    "name", ["cloth_contact", "cloth_tangled", "cloth_buried", "cloth_layers", "cloth_asleep", "cloth_bodies"]
)
def test_a_step_with_contact_is_one_launch_and_one_wait(watched, name):
    """Each frame is published by the next step's launch, and the last by its own. Checkpoints and
    patches would wait."""
    scene = load_scene(name) | {"publish": [], "scissors": {}, "timeline": []}
    world, twin = (watched.sim.create(backend, backend=backend, **scene) for backend in ("cuda", "cpu"))
    events = watched.events_in(world.step, 6)
    assert (events["launches"], events["wait_for_kernels"], events["wait_for_copies"]) == (7, 7, 0)
    assert any(twin.step().info()["contact"]["contacts"] for _ in range(6))


def test_a_step_of_the_drape_is_one_launch_and_moves_little_more_than_its_frame(watched):
    world = watched.sim.create(backend="cuda", **DRAPE).step(4)
    events = watched.events_in(world.step, 4)
    assert events["launches"] == 5 and world.info()["contact"]["contacts"] > 0
    assert events["to_host"] / 4 < published_bytes(world) + 2048
    # A step whose passes differ from the last one's sends more of its program.
    assert median(watched.events_in(world.step)["to_device"] for _ in range(15)) < 8192


BLADE = {"capsule": {"radius": 0.001, "length": 0.2}, "position": [0, 0.8, 0], "sharp": True}
SMALL_DRAPE = {**DRAPE, "cloths": {"c": {"grid": DRAPE["cloths"]["c"]["grid"] | {"nodes": [16, 16]}}}}


@pytest.mark.parametrize(
    "extra",
    [{"colliders": {"blade": BLADE}}, {"cloths": {"c": {"tear": 0.5}}}, {"publish": ["c.strain"]}],
    ids=["blade", "tear", "strain"],
)
def test_a_step_that_cuts_nothing_waits_once(watched, extra):
    world = watched.sim.create(backend="cuda", **SMALL_DRAPE).step(patch=extra).step(3)
    events = watched.events_in(world.step, 4)
    assert (events["launches"], events["wait_for_kernels"], events["wait_for_copies"]) == (5, 5, 0)
    assert world.info()["cloths"]["c"]["nodes"] == 16 * 16


def jet(speed, **smoke):
    emitter = PLUME["emitters"]["e"] | {"velocity": [0, speed, 0], "color": [1, 0.5, 0]}
    return {
        "smoke": PLUME["smoke"] | {"cells": [16, 16, 16], "cell_size": 1 / 16} | smoke,
        "emitters": {"e": emitter},
    }


def ramped(scene, **patch):
    return scene | {"timeline": [{"at": 0, "over": 1, "patch": patch}]}


SMOKE_SCENES = {
    "plume": PLUME,
    "divided": jet(20),
    "detail": jet(6, detail=2),
    "following": ramped(jet(1, follow="e"), emitters={"e": {"position": [5, 0.2, 0.5]}}),
    "stirred": ramped(
        PLUME | {"colliders": {"ball": {"sphere": {"radius": 0.08}, "position": [0.2, 0.5, 0.5]}}},
        colliders={"ball": {"position": [0.8, 0.5, 0.5]}},
    ),
}


@pytest.mark.parametrize("name", SMOKE_SCENES)
def test_a_step_of_smoke_is_one_launch_and_one_wait(watched, name):
    """The device decides when the pressure has converged, and how many substeps transport takes."""
    world = watched.sim.create(backend="cuda", **SMOKE_SCENES[name]).step(12)
    events = watched.events_in(world.step, 4)
    figures = world.info()["smoke"]
    assert name != "plume" or figures["pressure_iterations"] > 1
    assert name != "divided" or figures["transport_substeps"] > figures["air_substeps"] > 1
    assert (events["launches"], events["wait_for_kernels"], events["wait_for_copies"]) == (5, 5, 0)
    assert events["to_host"] / 4 < published_bytes(world) + 4096


def test_a_moving_collider_sends_less_than_the_grid_of_walls(watched):
    world = watched.sim.create(backend="cuda", **SMOKE_SCENES["stirred"]).step(12)
    assert watched.events_in(world.step, 4)["to_device"] / 4 < world["smoke.density"].nbytes


def test_cloth_in_smoke_waits_once_for_each(watched):
    """The host voxelises the cloth between the two."""
    sheet = {"nodes": [16, 16], "origin": [0.2, 0.8, 0.2], "u": [0.6, 0, 0], "v": [0, 0, 0.6]}
    world = watched.sim.create(backend="cuda", cloths={"c": {"grid": sheet}}, **PLUME).step(8)
    events = watched.events_in(world.step, 4)
    assert (events["launches"], events["wait_for_kernels"], events["wait_for_copies"]) == (9, 9, 0)


def test_a_batch_shares_its_launches_and_each_world_keeps_its_bits(watched):
    def towel(k):
        grid = {"nodes": [6 + k % 3, 6], "origin": [0, 0.001 * k, 0], "u": [0.2, 0, 0], "v": [0, 0, 0.2]}
        return {"cloths": {"c": {"grid": grid, "substeps": 8}}, "colliders": {"floor": FLOOR}}

    sim, count = watched.sim, 24
    worlds = [sim.create(f"w{k}", backend="cuda" if k else "cpu", **towel(k)).step() for k in range(count)]
    events = watched.events_in(sim.call, "worlds.step", patches={f"w{k}": {} for k in range(count)}, steps=3)
    assert events["launch"] == 4 * (count - 1) and events["launches"] < events["launch"] / 2
    for k, world in enumerate(worlds):
        assert_same(world, sim.create(f"alone{k}", **towel(k)).step(4))
