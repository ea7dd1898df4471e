"""The memory limit bounds real memory, charges fairly, and costs no admitted world its life."""

import itertools
from contextlib import suppress

import numpy as np
import pytest
from bench.garment import as_mesh, dress
from harness import Refused, refused
from keeping import bits, restore, save
from test_memory import FLOOR, lying_sheet, resident_bytes

pytestmark = pytest.mark.slow
MIB = 1 << 20
BLADE = {"capsule": {"radius": 0.001, "length": 1}, "position": [-0.1, 0, 0.31], "sharp": True}
HELD = {"cloths": {"c": lying_sheet(40, 1)}, "gravity": [0, 0, 0]}


def plume(cells):
    fire = {"sphere": {"radius": 0.1}, "position": [0.5, 0.2, 0.5], "density": 1, "temperature": 30}
    return {"smoke": {"cells": [cells] * 3, "cell_size": 1 / cells}, "emitters": {"fire": fire}}


ORDINARY = {
    "empty": {},
    "handkerchief": {"cloths": {"c": lying_sheet(8, 0.3)}},
    "flag": {"cloths": {"c": lying_sheet(32, 1) | {"self_collision": False}}},
    "towel": {"cloths": {"c": lying_sheet(32, 1)}, "colliders": {"floor": FLOOR}},
    "gauze": {"cloths": {"c": lying_sheet(33, 0.1)}, "colliders": {"blade": BLADE}},
    "springs": {"cloths": {"c": lying_sheet(60, 1) | {"solver": "rk4", "self_collision": False}}},
    "dressed": {"cloths": {"c": lying_sheet(32, 1)}, "colliders": {"form": {"mesh": as_mesh(*dress(4000))}}},
    "wisp": plume(16),
    "plume": plume(48),
    "canopy": plume(32) | {"cloths": {"c": lying_sheet(16, 1) | {"position": [0, 0.6, 0]}}},
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_a_world_is_charged_more_than_it_uses_and_less_than_twice_that(sim, kind):
    sim.create("first", **ORDINARY[kind]).step()  # loads the code
    charged, before = sim.call("server.info")["memory_bytes"], resident_bytes(sim, "VmRSS")
    for k in range(12):
        sim.create(f"w{k}", **ORDINARY[kind]).step(4)
    used = resident_bytes(sim, "VmRSS") - before
    ratio = (sim.call("server.info")["memory_bytes"] - charged) / used
    print(f"{kind} uses {used / 12 / MIB:.2f} MiB, and is charged {ratio:.2f} times that")
    assert 1 < ratio < 2


def fill(sim):
    names = (f"filler {k}" for k in itertools.count())
    for scene in plume(48), plume(16), {}:
        with suppress(Refused):
            while True:
                sim.create(next(names), **scene).step(4)


def slice_across(world, z):
    world.update(colliders={"blade": {"position": [-0.1, 0, z]}}, teleport=True)
    world.step(20, patch={"colliders": {"blade": {"position": [1.1, 0, z]}}}, over=1 / 3)
    return len(world["c.positions"])


def test_a_full_daemon_cuts_as_far_as_it_has_room_and_then_says_so(launch):
    sim, roomy = launch("--memory-limit", "48M"), launch()
    world, twin = (each.create(**HELD, colliders={"blade": BLADE}) for each in (sim, roomy))
    fill(sim)
    assert slice_across(world, 0.31) == slice_across(twin, 0.31) > 40 * 40
    places = np.linspace(0.4, 0.9, 6)
    stunted, grown = ([slice_across(each, z) for z in places][-1] for each in (world, twin))
    info = world.info()
    assert stunted < grown and info["state"] == "paused" and "no memory" in " ".join(info["warnings"])
    assert "no memory" not in " ".join(twin.info()["warnings"])

    before, count = bits(world), len(sim.call("world.list"))
    sim.kill()
    sim.start()
    assert bits(world) == before and len(sim.call("world.list")) == count
    sim.call("world.destroy", world="filler 0")
    assert slice_across(world, 0.2) > stunted


def test_a_cut_world_is_charged_the_same_when_restored(sim):
    world = sim.create(**HELD, colliders={"blade": BLADE})
    fresh = world.info()["memory_bytes"]
    for z in np.linspace(0.2, 0.9, 8):
        slice_across(world, z)
    assert (
        fresh < restore(sim, save(world), name="other").info()["memory_bytes"] <= world.info()["memory_bytes"]
    )


@pytest.mark.parametrize("scene", [plume(72), {"cloths": {"c": lying_sheet(110, 1)}}], ids=["smoke", "cloth"])
def test_a_world_that_fills_the_limit_is_reset_within_it(launch, scene):
    limit = launch().create(**scene).info()["memory_bytes"] + MIB
    sim = launch("--memory-limit", limit)
    sim.create("first", **ORDINARY["handkerchief"]).step().call("destroy")
    idle = resident_bytes(sim, "VmRSS")
    world = sim.create(**scene)
    first = bits(world.step(4))
    for _ in range(3):
        world.call("reset")
        assert bits(world.step(4)) == first
    assert resident_bytes(sim, "VmHWM") - idle < limit
    assert len(save(world)) > 2 * MIB


def test_a_patch_needs_room_for_what_it_replaces(launch):
    sim = launch("--memory-limit", launch().create(**plume(72)).info()["memory_bytes"] + MIB)
    world = sim.create(**plume(72))
    world.update(smoke=None)
    world.update(plume(72))
    with refused("limit", saying="bytes"):
        world.update(smoke=None, cloths={"c": lying_sheet(100, 1)})
    assert world.step().info()["step"] == 1


LARGE = {
    "numbers": lambda: {"colliders": {"m": {"mesh": {"positions": [[0.5, 0.5, 0.5]] * 700_000}}}},
    "bin": lambda: {"colliders": {"m": {"mesh": {"positions": bytes(48 * MIB)}}}},
    "keys": lambda: {"timeline": [{"patch": {"gravity": [0, 0, 0]}}] * 200_000},
}


@pytest.mark.parametrize("kind", LARGE)
def test_a_message_that_does_not_fit_is_refused_within_the_limit_and_ends_nothing(launch, kind):
    sim = launch("--memory-limit", "32M")
    sim.call("world.create", scene={"name": "mine", "paused": True}, owned=True)
    idle = resident_bytes(sim, "VmRSS")
    with refused("limit", saying="no memory for this message"):
        sim.create(**LARGE[kind]())
    assert resident_bytes(sim, "VmHWM") - idle < 32 * MIB
    assert sim.world("mine").step().info()["step"] == 1
    assert sim.create(**plume(56)).info()["memory_bytes"] > 16 * MIB


def test_memory_that_one_world_frees_serves_the_next(launch):
    sim = launch("--memory-limit", "64M")
    sim.create("first", **ORDINARY["canopy"]).step().call("destroy")
    idle = resident_bytes(sim, "VmRSS")
    for turn in range(6):
        world = sim.create(f"w{turn}", cloths={"c": lying_sheet(100, 1)}).step()
        world.update(cloths={"c": None}).step()
    assert resident_bytes(sim, "VmHWM") - idle < 64 * MIB


@pytest.mark.parametrize("side", [99, 10])
def test_worlds_come_back_though_one_took_memory_that_another_once_needed(launch, side):
    sim = launch("--memory-limit", "100M")
    first = sim.create("first", cloths={"c": lying_sheet(100, 1)})
    first.update(cloths={"c": None, "d": lying_sheet(side, 1)}).step()
    sim.create("second", cloths={"c": lying_sheet(100 if side > 10 else 140, 1)})
    sim.kill()
    sim.start()
    assert [sim.world(name).info()["step"] for name in ("first", "second")] == [1, 0]


def test_a_message_that_stalls_holds_only_what_it_has_sent(launch):
    sim = launch("--memory-limit", "64M")
    with sim.connect() as stalled:
        stalled.call("world.list")
        stalled.socket.sendall(b"\x94\x00\x01\xa1m\xc6" + (31 * MIB).to_bytes(4, "big"))
        sim.call("world.list")
        assert sim.create(**plume(56)).info()["memory_bytes"] > 16 * MIB


def test_a_full_daemon_skips_no_timed_patch_that_makes_its_world_no_larger(launch):
    sim = launch("--memory-limit", "48M")
    world = sim.create(**HELD, colliders={"blade": BLADE, "floor": FLOOR}).update(
        colliders={"blade": None}, at=0.05
    )
    fill(sim)
    assert list(world.step(5).scene()["colliders"]) == ["floor"]
