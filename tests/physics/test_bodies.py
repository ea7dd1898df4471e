"""Colliders with a mass, against the mechanics of rigid bodies."""

import numpy as np
import pytest
from fabrics import FLOOR, VACUUM, WEIGHTLESS, G, ball_mesh, box_mesh, held, lattice, mean_of, sheet
from handling import square
from harness import refused
from keeping import assert_same, restore, save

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
    assert place(world, "c") == pytest.approx([0.02, 0.25, 0], abs=1e-4)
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
    assert place(world) == pytest.approx([0.005, 0.052, 0.008], abs=0.001)
    assert mean_of(world, "b.force", 10)[1] == pytest.approx(mass * G, rel=0.05)
    assert world["c.positions"][:, 1].min() > -1e-4


def test_a_tilted_box_falls_flat_on_a_towel_promptly(sim):
    world = sim.create(
        cloths={"c": square(17, 0.4, position=[0, 0.001, 0])},
        colliders={"floor": FLOOR, "b": body("box", 2, [0, 0.062, 0], rotation=[0, 0, 10])},
    )
    assert place(world.step(40))[1] == pytest.approx(0.052, abs=5e-4)


@pytest.mark.slow
def test_a_heavy_box_does_not_grind_its_way_through_a_heap(sim):
    """It crosses some tens of edges as it lands. Untangling those under its load would make thousands."""
    towels = {
        f"towel{k}": sheet(
            24, (-0.25, 0.1 + 0.55 * k, 0), (0.5, 0, 0), (0, 0.5, 0.05), rotation=[0, 50 * k, 0]
        )
        for k in range(2)
    }
    world = sim.create(cloths=towels, colliders={"floor": FLOOR}).step(100)
    world.update(colliders={"b": {"box": {"size": [0.15, 0.1, 0.15]}, "mass": 2, "position": [0, 0.17, 0]}})
    assert place(world.step(240))[1] > 0.056 and world.info()["contact"]["crossings"] < 600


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


def lift_of_net(nodes, side, stretch, radius, height):
    """The force on a ball from a clamped net of linear threads, whose nodes are relaxed up and down."""
    spacing, across = side / (nodes - 1), np.linspace(-side / 2, side / 2, nodes)
    squared = radius**2 - across[:, None] ** 2 - across**2
    ceiling = np.where(squared > 0, height - np.sqrt(np.abs(squared)), 0)
    heights = np.minimum(ceiling, 0)
    for _ in range(20000):
        lifts = np.zeros_like(heights)
        for y, lift in (heights, lifts), (heights.T, lifts.T):
            rise = np.diff(y, axis=0)
            pull = stretch * rise * (1 - spacing / np.hypot(rise, spacing))
            lift[:-1] += pull
            lift[1:] -= pull
        heights[1:-1, 1:-1] = np.minimum(heights + lifts / (2 * stretch), ceiling)[1:-1, 1:-1]
    return lifts[1:-1, 1:-1].sum()


@pytest.mark.slow
def test_a_heavy_ball_sinks_into_a_sheet_as_far_as_its_stretch_says(sim):
    """The force grows as the cube of the depth, so a tenth of it is 3 mm of 86. That allows for shear and
    sliding, which the net leaves out."""
    rim = [k for k in range(21 * 21) if {k % 21, k // 21} & {0, 20}]
    world = sim.create(
        cloths={"c": square(21, 0.5)}, pins={"p": held(rim)}, colliders={"b": body("sphere", 2)}
    )
    height = mean_of(world.step(300), "b.pose", 60)[1]
    assert lift_of_net(21, 0.5, 2000, 0.051, height) == pytest.approx(2 * G, rel=0.1)


@pytest.mark.parametrize("mass", [0.02, 0.1])
@pytest.mark.slow
def test_gauze_that_bears_a_resting_body_is_published_as_still(sim, mass):
    border = [node for node in range(33 * 33) if {node % 33, node // 33} & {0, 32}]
    world = sim.create(
        cloths={"c": sheet(33, u=(0.075, 0, 0), v=(0, 0, 0.075), material="gauze")},
        pins={"frame": held(border)},
        colliders={"b": {"sphere": {"radius": 0.01}, "mass": mass, "position": [0.0375, 0.012, 0.0375]}},
        publish=["c.velocities"],
    ).step(120)
    for _ in range(10):
        before = world["c.positions"].copy()
        moved = world.step()["c.positions"] - before
        assert world["c.velocities"] == pytest.approx(60 * moved, abs=0.001)
        assert np.abs(moved).max() < 0.001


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


@pytest.mark.parametrize("shape", [FLOOR, {"pivot": True}])
def test_a_mass_needs_a_volume(sim, shape):
    with refused("invalid", "colliders.b.mass", "volume"):
        sim.create(colliders={"b": shape | {"mass": 1}})


@pytest.mark.parametrize("rate", [60, 1000])
def test_a_light_box_bears_a_heavy_one(sim, rate):
    stack = {"light": body("box", 0.001), "b": body("box", 10, [0.002, 0.151, 0.001])}
    world = sim.create(rate=rate, colliders={"floor": FLOOR} | stack).step(3 * rate)
    assert place(world) == pytest.approx([0.002, 0.15, 0.001], abs=2e-4)


def ring_mesh(radius=0.03, tube=0.005):
    points, triangles = lattice(17, 7, "diagonal")
    around, over = points.T * 2 * np.pi / [[16], [6]]
    reach = radius + tube * np.cos(over)
    positions = np.stack([reach * np.cos(around), tube * np.sin(over), reach * np.sin(around)], axis=1)
    return {"positions": positions.round(7), "triangles": triangles}


def test_rings_pile_up_on_a_peg_and_stop(sim):
    rings = {
        name: {
            "mesh": ring_mesh(),
            "mass": 0.02,
            "position": [0.002 * k, 0.02 + 0.03 * k, 0],
            "rotation": [4 * k, 9 * k, 3],
        }
        for k, name in enumerate("abc")
    }
    world = sim.create(
        colliders={"floor": FLOOR, "peg": {"capsule": {"radius": 0.02, "length": 0.3}}} | rings
    ).step(180)
    before = world["c.pose"]
    assert before[1] == pytest.approx(5 * 0.005 * np.sin(np.pi / 3), abs=0.003)
    assert np.array_equal(world.step(30)["c.pose"], before)


@pytest.mark.slow
def test_a_dense_mesh_rests_in_a_mesh_cavity(sim):
    room = {"mesh": box_mesh(1), "inside": True, "position": [0, 0.5, 0]}
    for rotation in [0, 0, 0], [180, 0, 0]:
        ball = {"mesh": ball_mesh(0.05, 140), "mass": 1, "position": [0, 0.052, 0], "rotation": rotation}
        world = sim.create(str(rotation[0]), colliders={"room": room, "b": ball})
        assert place(world.step(15))[1] == pytest.approx(0.05, abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "mass, radius, material, side", [(0.11, 0.015, "gauze", 0.15), (10, 0.03, "cotton", 0.5)]
)
def test_a_dense_ball_does_not_force_its_way_through_cloth(sim, mass, radius, material, side):
    rim = [k for k in range(25 * 25) if k % 25 in (0, 24) or k // 25 in (0, 24)]
    ball = {"sphere": {"radius": radius}, "mass": mass, "position": [0.013, 0.15, 0.007]}
    world = sim.create(
        cloths={"c": square(25, side, material=material)}, pins={"p": held(rim)}, colliders={"b": ball}
    )
    assert all(place(world.step(5))[1] > world["c.positions"][:, 1].min() for _ in range(15))


def test_a_body_whose_mesh_is_opened_goes_on_as_a_shell(sim):
    cube = box_mesh(0.1)
    corners = cube["positions"][cube["triangles"]].reshape(-1, 3)
    soup = {"positions": corners, "triangles": np.arange(36).reshape(-1, 3)}
    world = sim.create(
        colliders={"floor": FLOOR, "b": {"mesh": soup, "mass": 1, "position": [0, 0.06, 0]}}
    ).step(5)
    world.update(
        colliders={"b": {"mesh": {"positions": corners + 0.001 * (np.arange(36) == 0)[:, None]}}}
    ).step(5)
    assert_same(restore(sim, save(world.update(gravity=[0, -5, 0])), name="twin").step(30), world.step(30))
    assert place(world) == pytest.approx([0, 0.05, 0], abs=0.001)


@pytest.mark.parametrize("patch", [{"cloths": None, "pins": None}, {"cloths": {"c": {"ignore": ["b"]}}}])
def test_a_body_that_sleeps_on_cloth_falls_when_that_goes(sim, patch):
    world = sim.create(
        cloths={"c": square(5, 0.3)},
        pins={"p": held(range(25))},
        colliders={"b": body("box", 0.01, [0, 0.052, 0])},
    )
    assert place(world.step(90))[1] > 0.04 and place(world.update(patch).step(30))[1] < -1


@pytest.mark.parametrize("change", [{"mass": None}, {"drive": {}}])
def test_a_body_that_is_taken_hold_of_stays_where_it_is(sim, change):
    base = {"pivot": True, "position": [1, 0, 0], "rotation": [0, 90, 0]}
    world = sim.create(colliders={"base": base, "b": body("box", parent="base", rotation=[10, 20, 30])}).step(
        10
    )
    before = world["b.pose"]
    assert world.step(30, patch={"colliders": {"b": change}}, over=0.1)["b.pose"] == pytest.approx(
        before, abs=1e-4
    )


def test_a_driven_tool_can_throw_a_part_of_itself(sim):
    world = sim.create(
        **WEIGHTLESS,
        colliders={"hand": {"pivot": True, "drive": {}}, "b": SHAPES["sphere"] | {"parent": "hand"}},
    )
    before = place(world.update(colliders={"hand": {"position": [2, 0, 0]}}, over=2).step(30))
    assert place(world.step(30, patch={"colliders": {"b": {"mass": 0.1}}})) - before == pytest.approx(
        [0.5, 0, 0], abs=0.01
    )


def test_a_patch_straight_after_a_restore_finds_bodies_where_they_are(sim):
    world = sim.create(colliders={"floor": FLOOR, "b": body("box", position=[3, 8, 0])}).step(120)
    twin = restore(sim, save(world), name="twin")
    upright = sheet(9, (2.81, 0.11, 0.013), (0.4, 0, 0), (0, 0.4, 0))
    cloths = {
        "far": square(9, 0.4, position=[0, 0.3, 0]),
        "level": square(9, 0.4, position=[3, 0.3, 0]),
        "upright": upright,
    }
    assert_same(*(each.step(5, patch={"cloths": cloths}) for each in (world, twin)))


def test_bodies_have_limits(sim):
    with refused("limit", saying="256"):
        sim.create(colliders={f"b{k}": body("sphere") for k in range(257)})
    with refused("limit", saying="1024"):
        sim.create(
            colliders={"b": body("sphere")} | {f"p{k}": {"pivot": True, "parent": "b"} for k in range(1024)}
        )
