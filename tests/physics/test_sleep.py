"""Resting cloth sleeps, and wakes for whatever could move it."""

import numpy as np
import pytest
from fabrics import DENSITY, FLOOR, VACUUM, G, box_mesh, hanging, held, sheet

NAPKIN = sheet(9, (-0.1, 0.002, -0.1), (0.2, 0, 0), (0, 0, 0.2))
TABLE = {"mesh": box_mesh([1, 0.2, 1]), "position": [0, -0.1, 0]}
BALL = {"sphere": {"radius": 0.03}, "position": [0, -0.04, 0]}
DISTURBANCES = {
    "gravity": {"gravity": [0, 9, 0]},
    "wind": {"air": {"wind": [0, 8, 0]}},
    "no table": {"colliders": {"table": None}},
    "table moves": {"colliders": {"table": {"position": [0, -0.2, 0]}}},
    "table deforms": {"colliders": {"table": {"mesh": {"positions": box_mesh([1, 0.1, 1])["positions"]}}}},
    "ball grows": {"colliders": {"ball": {"sphere": {"radius": 0.06}}}},
    "ignore": {"cloths": {"c": {"ignore": ["table"]}}},
    "thickness": {"cloths": {"c": {"thickness": 0.02}}},
    "pin": {"pins": {"p": {"position": [0, 0.05, 0]}}},
}


def is_asleep(world, cloth="c"):
    return bool(world.info()["cloths"][cloth]["asleep"])


def sleeping_napkin(sim, **scene):
    world = sim.create(cloths={"c": NAPKIN}, colliders={"table": TABLE, "ball": BALL}, **scene).step(50)
    assert is_asleep(world)
    return world


def test_sleeping_cloth_stands_still_and_keeps_its_weight(sim):
    world = sleeping_napkin(sim)
    before = world["c.positions"]
    assert np.array_equal(world.step(30)["c.positions"], before)
    assert world["table.force"][1] == pytest.approx(-G * DENSITY * 0.2**2, rel=0.02)


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_cloth_wakes(sim, disturbance):
    world = sleeping_napkin(sim, pins={"p": held([0])})
    before = world["c.positions"]
    assert not is_asleep(world.step(patch=DISTURBANCES[disturbance]))
    assert np.abs(world.step(20)["c.positions"] - before).max() > 0.005


def test_what_moves_far_away_does_not_wake_it(sim):
    world = sleeping_napkin(sim)
    world.update(
        cloths={"far": NAPKIN | {"position": [5, 0, 0]}}, colliders={"bird": BALL | {"position": [0, 3, 0]}}
    )
    world.step(40).update(colliders={"bird": {"position": [1, 3, 0]}}, over=1)
    assert all(is_asleep(world.step()) and not is_asleep(world, "far") for _ in range(10))


def test_falling_cloth_wakes_what_it_lands_on(sim):
    cloths = {"c": NAPKIN, "d": NAPKIN | {"position": [0, 4, 0]}}
    world = sim.create(cloths=cloths, colliders={"floor": FLOOR}, **VACUUM).step(40)
    assert is_asleep(world)
    assert not is_asleep(world.step(20))
    assert np.median(world.step(40)["d.positions"][:, 1]) == pytest.approx(0.003, abs=0.0005)


def test_slowly_falling_cloth_stays_awake(sim):
    world = sim.create(cloths={"c": NAPKIN}, gravity=[0, -1e-4, 0], **VACUUM).step(180)
    assert 0.002 - world["c.positions"][:, 1] == pytest.approx(1e-4 * 3**2 / 2, rel=0.02)


def test_smoke_wakes_a_curtain(sim):
    smoke = {"cells": [16] * 3, "cell_size": 0.1, "origin": [-0.3, -0.3, -0.8]}
    world = sim.create(**hanging(9), smoke=smoke).step(120)
    assert is_asleep(world)
    world.update(
        emitters={"fan": {"sphere": {"radius": 0.2}, "position": [0.5, 0.4, -0.4], "velocity": [0, 0, 3]}}
    )
    assert world.step(40)["c.positions"][:, 2].max() > 0.02
