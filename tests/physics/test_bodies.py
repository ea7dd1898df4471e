"""Colliders with a mass, against the mechanics of rigid bodies."""

import numpy as np
import pytest
from fabrics import FLOOR, VACUUM, WEIGHTLESS, G, ball_mesh, box_mesh, held, mean_of, sheet
from handling import square
from harness import refused

SHAPES = {  # each rests with its centre 0.05 m up
    "sphere": {"sphere": {"radius": 0.05}},
    "box": {"box": {"size": [0.1] * 3}},
    "capsule": {"capsule": {"radius": 0.05, "length": 0.1}, "rotation": [0, 0, 90]},
    "mesh": {"mesh": box_mesh(0.1)},
}
GROUNDS = {
    "plane": FLOOR,
    "box": {"box": {"size": [2, 0.2, 2]}, "position": [0, -0.1, 0]},
    "mesh": {"mesh": box_mesh([2, 0.2, 2]), "position": [0, -0.1, 0]},
}


def body(shape, mass=1, position=(0, 0.05, 0), **keys):
    return SHAPES[shape] | {"mass": mass, "position": position} | keys


def place(world, name="b"):
    return world[f"{name}.pose"][:3]


def slope(degrees):
    return {"gravity": G * np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)), 0])}


def test_a_body_falls_freely_with_its_children(sim):
    rider = {"sphere": {"radius": 0.01}, "parent": "b", "position": [0.1, 0, 0]}
    world = sim.create(colliders={"b": body("box"), "rider": rider}).step(60)
    assert place(world) == pytest.approx([0, 0.05 - G / 2, 0], abs=0.005)
    assert place(world, "rider") - place(world) == pytest.approx([0.1, 0, 0], abs=1e-4)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_dropped_body_comes_to_rest_and_the_ground_bears_it(sim, shape, ground):
    world = sim.create(colliders={"ground": GROUNDS[ground], "b": body(shape, 2, [0.1, 1, 0.3])})
    heights = [place(world.step())[1] for _ in range(90)]
    assert min(heights) > 0.049 and place(world) == pytest.approx([0.1, 0.05, 0.3], abs=0.001)
    assert world["b.force"] == pytest.approx([0, 2 * G, 0], abs=0.1)


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_tumbling_box_ends_on_a_face(sim, shape):
    tumbler = body(shape, position=[0, 0.4, 0], rotation=[30, 10, 50])
    world = sim.create(colliders={"ground": GROUNDS["box"], "b": tumbler}).step(150)
    before = world["b.pose"]
    assert before[1] == pytest.approx(0.05, abs=5e-4) and np.array_equal(world.step(30)["b.pose"], before)


@pytest.mark.parametrize("degrees", [20, 35])
def test_a_block_on_a_slope_obeys_coulomb(sim, degrees):
    world = sim.create(
        **slope(degrees), colliders={"floor": FLOOR | {"friction": 0.5}, "b": body("box", friction=0.5)}
    )
    acceleration = max(G * (np.sin(np.radians(degrees)) - 0.5 * np.cos(np.radians(degrees))), 0)
    assert place(world.step(60))[0] == pytest.approx(acceleration / 2, rel=0.02, abs=1e-4)


def test_a_ball_rolls_without_slipping(sim):
    world = sim.create(**slope(10), colliders={"floor": FLOOR, "b": body("sphere")})
    assert place(world.step(60))[0] == pytest.approx(5 / 14 * G * np.sin(np.radians(10)), rel=0.02)


def test_a_short_stack_stands(sim):
    stack = {
        name: body(shape, position=[0.01 * k, 0.05 + 0.101 * k, 0])
        for k, (name, shape) in enumerate(zip("abc", ["box", "mesh", "box"], strict=True))
    }
    world = sim.create(colliders={"floor": FLOOR} | stack).step(240)
    assert place(world, "c") == pytest.approx([0.02, 0.25, 0], abs=0.001)
    assert world["floor.force"][1] == pytest.approx(-3 * G, rel=0.02)


def test_a_thrown_body_keeps_its_speed_and_shares_its_momentum(sim):
    thrown = {"sphere": {"radius": 0.05}, "position": [-0.5, 0, 0]}
    world = sim.create(**WEIGHTLESS, colliders={"a": thrown, "b": body("sphere", 3, [0, 0, 0])})
    world.step(3, patch={"colliders": {"a": {"position": [-0.4, 0, 0]}}}, over=0.05)
    world.step(30, patch={"colliders": {"a": {"mass": 1}}})
    before = np.array([place(world, name)[0] for name in "ab"])
    speeds = np.array([place(world.step(60 * (name == "a")), name)[0] for name in "ab"]) - before
    assert speeds @ [1, 3] == pytest.approx(2, rel=0.01) and speeds[0] <= speeds[1] + 1e-3


def test_a_ball_stays_in_a_cavity(sim):
    bowl = {"sphere": {"radius": 0.2}, "inside": True}
    world = sim.create(colliders={"bowl": bowl, "b": body("sphere", position=[0.1, 0.05, 0])})
    assert max(np.linalg.norm(place(world.step())) for _ in range(120)) == pytest.approx(0.15, abs=0.001)


@pytest.mark.parametrize("mass", [0.001, 0.3, 10])
@pytest.mark.parametrize("shape", ["sphere", "box", "mesh"])
def test_a_body_rests_on_a_towel_on_the_floor(sim, shape, mass):
    world = sim.create(
        cloths={"c": square(17, 0.4, position=[0, 0.001, 0])},
        colliders={"floor": FLOOR, "b": body(shape, mass, [0.005, 0.08, 0.008])},
    ).step(120)
    assert place(world) == pytest.approx([0.005, 0.051, 0.008], abs=0.004)
    assert mean_of(world, "b.force", 10)[1] == pytest.approx(mass * G, rel=0.05)
    assert world["c.positions"][:, 1].min() > -1e-4


@pytest.mark.slow
@pytest.mark.parametrize("mass", [0.001, 0.3, 10])
@pytest.mark.parametrize(
    "shape", [{"sphere": {"radius": 0.05}}, {"mesh": ball_mesh(0.05, 6)}], ids=["sphere", "mesh"]
)
def test_a_hammock_carries_a_body(sim, shape, mass):
    rim = [k for k in range(15 * 15) if k % 15 in (0, 14) or k // 15 in (0, 14)]
    ball = shape | {"mass": mass, "position": [0, 0.06, 0]}
    world = sim.create(
        **VACUUM, cloths={"c": square(15, 0.4, stretch=2000)}, pins={"p": held(rim)}, colliders={"b": ball}
    )
    assert max(place(world.step(3))[1] for _ in range(100)) <= 0.06
    assert mean_of(world, "p.force", 60)[1] == pytest.approx(-G * (mass + 0.032), rel=0.03)


def test_a_weight_hangs_from_cloth_by_a_pin(sim):
    strip = sheet([5, 9], (0, 1, 0), (0.1, 0, 0), (0, -0.2, 0), stretch=1000)
    pins = {"top": held(range(5)), "hook": held(range(40, 45), parent="b")}
    world = sim.create(
        cloths={"c": strip}, pins=pins, colliders={"b": body("sphere", 0.2, [0.05, 0.7, 0])}
    ).step(180)
    assert mean_of(world, "top.force", 60)[1] == pytest.approx(-G * 0.204, rel=0.02)
    assert place(world)[1] == pytest.approx(0.7 - 0.2 * 0.2 * G / 100, abs=0.001)


def test_a_falling_body_pushes_smoke(sim):
    world = sim.create(
        smoke={"cells": [12, 24, 12], "cell_size": 0.02},
        colliders={"b": body("box", position=[0.12, 0.4, 0.12])},
        publish=["smoke.velocity"],
    ).step(10)
    below = int((place(world)[1] - 0.06) / 0.02)
    assert world["smoke.velocity"][6, below, 6, 1] < -0.5 * G / 6


def test_only_a_teleport_moves_a_body(sim):
    world = sim.create(colliders={"floor": FLOOR, "b": body("box")}).step(60)
    patch = {"colliders": {"b": {"position": [1, 0.5, 0]}}}
    assert place(world.step(1, patch=patch)) == pytest.approx([0, 0.05, 0], abs=1e-3)
    assert place(world.step(1, patch=patch, teleport=True)) == pytest.approx([1, 0.5, 0], abs=2e-3)
    assert place(world.step(60)) == pytest.approx([1, 0.05, 0], abs=1e-3)


def test_a_resting_body_falls_when_its_support_goes(sim):
    world = sim.create(colliders={"floor": FLOOR, "b": body("box")}).step(120)
    assert place(world.update(colliders={"floor": None}).step(30))[1] < -1


@pytest.mark.parametrize(
    "shape", [FLOOR, {"pivot": True}, {"mesh": {"positions": np.eye(3), "triangles": [[0, 1, 2]]}}]
)
def test_a_mass_needs_a_volume(sim, shape):
    with refused("invalid", "colliders.b.mass", "volume"):
        sim.create(colliders={"b": shape | {"mass": 1}})
