"""Patches, ramps and the timeline."""

import random

import numpy as np
import pytest
from harness import refused, wait_until
from keeping import assert_same, replay, restore, save

BALL = {"sphere": {"radius": 0.5}}
POINTS = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


def ball(**keys):
    return {"colliders": {"b": keys}}


def move(x):
    return ball(position=[x, 0, 0])


def xs(world, steps):
    return [world.step()["b.pose"][0] for _ in range(steps)]


@pytest.fixture
def world(sim):
    return sim.create(rate=10, **ball(**BALL))


def test_a_patch_merges_removes_and_replaces_shapes(world):
    world.update(ball(friction=1, position=[1, 2, 3]))
    world.update(ball(friction=None, inside=None, box={"size": [1, 2, 3]}), pins=None, emitters={"e": None})
    assert world.scene()["colliders"] == {"b": {"position": [1, 2, 3], "box": {"size": [1, 2, 3]}}}
    assert "b.sphere" in world.frame() and "b.sphere" not in world.step().frame()


def test_a_refused_patch_changes_nothing(world):
    world.call("resume")
    before = world.scene()
    with refused("invalid", "colliders.c.parent"):
        world.step(patch={"gravity": [0, 0, 0], "colliders": {"b": None, "c": BALL | {"parent": "b"}}})
    assert world.scene() == before and world.info()["state"] == "running"


def test_fixed_keys_may_only_be_repeated(sim):
    triangle = {"positions": POINTS, "triangles": [[0, 1, 2]]}
    world = sim.create(cloths={"c": {"mesh": triangle}}, smoke={"cells": [2, 2, 2]}).step(3)
    fallen = world["c.positions"]
    world.update(world.scene() | {"rate": 60, "device": "auto"})
    assert world.step()["c.positions"][:, 1].mean() < fallen[:, 1].mean()
    for patch, path in [
        ({"rate": 30}, "rate"),
        ({"name": "other"}, "name"),
        ({"smoke": {"cells": [2, 2, 3]}}, "smoke.cells"),
        ({"cloths": {"c": {"mesh": {"positions": POINTS * 2}}}}, "cloths.c.mesh.positions"),
        ({"cloths": {"c": {"grid": {"nodes": [2, 2]}}}}, "cloths.c.grid.nodes"),
        ({"cloths": {"c": {"solver": "rk4"}}}, "cloths.c.solver"),
    ]:
        with refused("invalid", path, "fixed"):
            world.update(patch)
    with refused("invalid", "rate", "fixed"):
        world.update(rate=30, at=100)


def test_cloth_and_smoke_come_and_go(world):
    world.step(patch={"cloths": {"c": {"grid": {"nodes": [9, 9]}}}, "smoke": {"cells": [2, 3, 4]}})
    assert world["c.positions"].shape == (81, 3) and world["smoke.density"].shape == (4, 3, 2)
    assert set(world.step(patch={"cloths": None, "smoke": None, "colliders": None}).frame()) == set()


def test_the_reply_names_the_first_step_affected(world):
    assert world.step(2).call("update", patch=move(1)) == {"step": 3}
    assert world.call("update", patch=move(2), at=0.36) == {"step": 5}
    assert world.call("update", patch=move(3), step=5) == {"step": 6}
    assert xs(world, 4) == [1, 1, 2, 3]
    assert world.call("update", patch=move(4), at=0) == {"step": 7}
    assert xs(world, 1) == [4]


def test_patches_apply_by_step_and_then_by_arrival(sim):
    dice = random.Random(2)
    steps = [dice.randrange(40) for _ in range(300)]
    timeline = [{"step": step, "patch": move(k)} for k, step in enumerate(steps[:150])]
    world = sim.create(**ball(**BALL), timeline=timeline)
    for k, step in list(enumerate(steps))[150:]:
        world.call("update", patch=move(k), step=step)
    assert xs(world, 40) == [max((s, k) for k, s in enumerate(steps) if s <= now)[1] for now in range(40)]


def test_a_ramp_is_linear_exact_at_its_end_and_shown_as_it_stands(world):
    world.update(move(0.7), gravity=[0, 0.19, 0], over=0.4)
    assert world.scene()["gravity"] == [0, -9.81, 0]
    assert xs(world, 2) == pytest.approx([0.175, 0.35])
    assert world.scene()["gravity"] == pytest.approx([0, -4.81, 0])
    assert world.step(2).scene()["gravity"] == [0, 0.19, 0]
    assert xs(world, 1) == [np.float32(0.7)]


def test_a_ramp_outlives_other_patches_but_not_a_write_to_its_key(world):
    world.update(ball(position=[10, 0, 0], sphere={"radius": 10.5}), over=1).step(2)
    world.update(colliders={"a": BALL, "b": {"friction": 1}})
    assert xs(world, 1) == [3]
    assert xs(world.update(move(-1), over=0.2), 3) == [1, -1, -1]
    assert world["b.sphere"] == 6.5
    world.update(ball(capsule={"radius": 1, "length": 2}, position=None), over=1).step()
    assert world["b.capsule"].tolist() == [1, 2] and world["b.pose"][0] == 0


def test_what_a_ramped_patch_adds_starts_at_its_values(world):
    world.update(colliders={"new": BALL | {"position": [4, 0, 0]}}, over=1).step()
    assert world["new.pose"][0] == 4


def test_fabric_ramps_from_its_preset(sim):
    world = sim.create(rate=10, cloths={"c": {"grid": {"nodes": [2, 2]}, "material": "cotton"}})
    stored = world.update(cloths={"c": {"density": 0.4, "stretch": 1000}}, over=0.2).step().scene()
    assert [stored["cloths"]["c"][key] for key in ("density", "stretch")] == pytest.approx([0.3, 1500])


def test_rotations_take_the_shortest_arc(world):
    world.update(ball(rotation=[0, 0, 170])).update(ball(rotation=[0, 0, -170]), over=0.2).step()
    assert np.abs(world["b.pose"][3:]) == pytest.approx([0, 0, 1, 0], abs=1e-6)


def test_a_normal_never_ramps_through_zero(world):
    world.update(ball(plane={"normal": [0, 2, 0]})).update(ball(plane={"normal": [0, -2, 0]}), over=0.2)
    assert [world.step()["b.plane"][1] for _ in range(2)] == [1, -1]


def test_a_mesh_deforms_along_a_ramp(world):
    world.update(ball(mesh={"positions": POINTS, "triangles": [[0, 1, 2]]}))
    world.update(ball(mesh={"positions": POINTS + 8}), over=0.8)
    for step in range(1, 11):
        world.update(gravity=[0, step, 0]).step()
        assert np.array_equal(world["b.mesh.positions"], POINTS + min(step, 8))
        assert world.scene()["colliders"]["b"]["mesh"]["positions"] == (POINTS + min(step, 8)).tolist()


def test_a_patch_that_has_become_invalid_is_skipped_whole(world):
    for _ in range(10):
        world.update(move(1), gravity=[0, 0, 0], at=0.2)
    world.update(colliders=None).step(3)
    count, *latest = world.info()["warnings"]
    assert "skipped 2 earlier" in count and "step 2: colliders.b" in latest[0]
    assert "gravity" not in world.scene()


def test_a_new_timeline_replaces_only_what_is_to_come_of_the_old(world):
    world.update(timeline=[{"step": 1, "patch": move(1)}, {"step": 3, "patch": move(3)}])
    world.update(move(5), at=0.5).step(2)
    world.update(timeline=[{"step": 0, "patch": move(-1)}, {"step": 4, "patch": move(4)}])
    assert xs(world, 4) == [1, 1, 4, 5]


def test_a_long_timeline_plays_to_its_end(sim):
    world = sim.create(**ball(**BALL), timeline=[{"step": k, "patch": move(k)} for k in range(20000)])
    assert world.info()["timed_patches"] == 20000
    assert world.step(20000)["b.pose"][0] == 19999


def test_the_clock_can_be_patched(world):
    world.update(paused=True, at=1000).update(paused=False, speed="max")
    wait_until(lambda: world.info()["state"] == "paused")
    assert world.update(gravity=[0, 0, 0]).info()["step"] == 10000
    assert "paused" not in world.update(paused=None, speed=1e-6).scene()
    assert world.info()["state"] == "running"
    assert world.step().update(gravity=None).scene()["paused"] is True


def test_reset_forgets_patches_and_replays_the_timeline(sim):
    world = sim.create(rate=10, **ball(**BALL), timeline=[{"at": 0.1, "over": 0.2, "patch": move(2)}])
    created = world.scene()
    world.update(move(9), at=0.3).step(2).update(gravity=[1, 1, 1])
    assert world.call("reset")["step"] == world.frame().step == 0
    assert world.scene() == created
    assert xs(world, 5) == [0, 1, 2, 2, 2]


def test_a_ramp_may_end_between_two_steps(sim):
    world = sim.create(colliders={"b": {"sphere": {"radius": 1}}})
    world.call("update", patch={"colliders": {"b": {"position": [5, 0, 0]}}}, until=2.5 / 60)
    twin = restore(sim, save(world.step()), name="twin")
    assert [twin.step(min(k, 1))["b.pose"][0] for k in range(4)] == pytest.approx([2, 4, 5, 5])


@pytest.mark.parametrize("rate, tracker_rate", [(60, 90), (60, 1000), (60, 25), (1000, 90)])
def test_stamped_poses_that_arrive_unevenly_are_followed_evenly(sim, rate, tracker_rate):
    """The hand moves at 1 m/s, and each pose is up to 4 ms on its way."""
    world = sim.create(rate=rate, journal=True, colliders={"b": {"sphere": {"radius": 1}}})
    measured = np.arange(2 * tracker_rate) / tracker_rate
    arrivals = np.maximum.accumulate(measured + np.random.default_rng(1).uniform(0, 0.004, len(measured)))
    places = []
    for step in range(int(1.5 * rate)):
        for seconds in measured[(arrivals * rate).astype(int) == step]:
            world.call(
                "update", patch={"colliders": {"b": {"position": [seconds, 0, 0]}}}, stamp=7000 + seconds
            )
        places.append(world.step()["b.pose"][0])
    speeds = np.diff(places)[rate // 2 :] * rate
    assert (
        np.percentile(np.abs(speeds - 1), 95) < 0.02
        and 1.5 - places[-1] < 1 / tracker_rate + 1 / rate + 0.006
    )
    assert_same(replay(sim, world), world)


def test_only_one_key_says_how_long_a_patch_takes(world):
    for keys in (
        {"over": 1, "until": 2},
        {"until": 0, "stamp": 0},
        {"stamp": 1, "teleport": True},
        {"at": 1, "stamp": 1},
    ):
        with refused("invalid", saying="not both"):
            world.call("update", patch={}, **keys)
