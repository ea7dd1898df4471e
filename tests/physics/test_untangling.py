"""Cloth that has no room, or that is crossed."""

import numpy as np
import pytest
from fabrics import (
    FLOOR,
    VACUUM,
    WEIGHTLESS,
    ball_mesh,
    box_mesh,
    count_crossings,
    held,
    mean_of,
    mesh_of,
    sheet,
)
from keeping import assert_same, restore, save

SECOND = 60  # steps
PRESSES = {"box": {"box": {"size": [0.3, 0.1, 0.3]}}, "mesh": {"mesh": box_mesh([0.3, 0.1, 0.3])}}


def patch(nodes, side, height, **keys):
    return sheet(nodes, (-side / 2, height, -side / 2), (side, 0, 0), (0, 0, side), **keys)


def flat_positions(nodes, side):
    z, x = np.indices((nodes, nodes)).reshape(2, -1) / (nodes - 1) * side - side / 2
    return np.stack([x, np.zeros_like(x), z], axis=1)


def crossings_in(world, *cloths):
    return count_crossings(*(mesh_of(world, cloth) for cloth in cloths))


@pytest.mark.parametrize("press", PRESSES)
@pytest.mark.parametrize("overlap", [0.002, 0.02])
def test_trapped_cloth_is_calm_under_a_bounded_force_and_is_let_go(sim, press, overlap):
    colliders = {"floor": FLOOR, "press": PRESSES[press] | {"position": [0, 0.06, 0]}}
    world = sim.create(cloths={"c": patch(11, 0.1, 0.001)}, colliders=colliders).step(5)
    before = world["c.positions"]
    world.update(colliders={"press": {"position": [0, 0.05 - overlap, 0]}}, over=0.2).step(20)
    assert 0 < mean_of(world, "press.force", 10)[1] < 1.05 * 5000 * 0.1**2
    assert np.abs(world["c.positions"] - before).max() < 0.001
    world.update(colliders={"press": {"position": [0, 0.15, 0]}}, over=0.2).step(30)
    assert np.abs(world["c.positions"] - before).max() < 0.001


@pytest.mark.parametrize("x", [0, 0.003, 0.006])
def test_a_ball_that_sinks_into_the_table_leaves_the_cloth_lying(sim, x):
    """The cloth may pucker round the ball, in wrinkles no taller than two cells. It is not thrown when the
    ball leaves, and ends within half a cell of where it lay."""
    colliders = {"floor": FLOOR, "ball": {"sphere": {"radius": 0.04}, "position": [x, 0.06, x / 2]}}
    world = sim.create(cloths={"c": patch(24, 0.3, 0.001)}, colliders=colliders).step(5)
    before, cell = world["c.positions"], 0.3 / 23
    for height in 0.01, 0.2:
        world.update(colliders={"ball": {"position": [x, height, x / 2]}}, over=0.3)
        assert max(np.abs(world.step(2)["c.positions"] - before).max() for _ in range(18)) < 2 * cell
    assert np.abs(world["c.positions"] - before).max() < cell / 2


def test_a_tangle_under_a_sunken_collider_is_searched_less_and_survives_a_snapshot(sim):
    """Two sheets start woven through each other, and a plate presses them into the table."""
    waves = flat_positions(21, 0.3) + [0.003, 0.003, 0.002]
    waves[:, 1] += 0.002 * np.sin(100 * waves[:, 0])
    cloths = {"c": patch(21, 0.3, 0, positions=waves), "d": patch(21, 0.3, 0.003)}
    plate = {"box": {"size": [0.05] * 3}, "position": [0, 0.022, 0]}
    pressed, free = (
        sim.create(name, cloths=cloths, colliders={"floor": FLOOR} | more).step()
        for name, more in [("pressed", {"plate": plate}), ("free", {})]
    )
    twin = restore(sim, save(pressed), name="twin")
    assert min(world.info()["contact"]["crossings"] for world in (pressed, free)) > 100
    assert_same(pressed.step(), twin.step())
    assert pressed.info()["contact"]["searches"] < free.step().info()["contact"]["searches"]


@pytest.mark.parametrize("seed", range(6))
def test_bumps_through_another_cloth_go_back(sim, seed):
    random = np.random.default_rng(seed)
    positions = flat_positions(21, 0.3) + [0.003, 0.004, 0.002]
    for centre in random.uniform(-0.06, 0.06, (3, 2)):
        distance = np.linalg.norm(positions[:, ::2] - centre, axis=1)
        positions[:, 1] -= random.uniform(0.008, 0.014) * np.exp(-((distance / 0.025) ** 2))
    cloths = {"c": patch(21, 0.3, 0, positions=positions, bend=0), "d": patch(21, 0.3, 0)}
    world = sim.create(cloths=cloths, **WEIGHTLESS)
    assert crossings_in(world, "c", "d") > 0
    assert crossings_in(world.step(SECOND), "c", "d") == 0
    assert world["c.positions"][:, 1].mean() > world["d.positions"][:, 1].mean()


@pytest.mark.parametrize("seed", range(6))
def test_sheets_that_cut_through_each_other_part(sim, seed):
    random = np.random.default_rng(seed)
    pose = {
        "rotation": random.uniform(20, 70, 3).tolist(),
        "position": random.uniform(-0.01, 0.01, 3).tolist(),
    }
    world = sim.create(cloths={"c": patch(12, 0.2, 0), "d": patch(12, 0.2, 0, **pose)}, **WEIGHTLESS)
    assert world.info()["contact"]["crossings"] == crossings_in(world, "c", "d") > 0
    assert crossings_in(world.step(SECOND), "c", "d") == world.info()["contact"]["crossings"] == 0


@pytest.mark.parametrize("outer, inner", ["cd", "dc"])
def test_higher_layer_ends_outside(sim, outer, inner):
    cloths = {
        "c": patch(12, 0.2, 0.02),
        "d": patch(12, 0.2, 0, position=[0.003, 0.021, 0], rotation=[0, 0, 8]),
    }
    cloths[outer]["layer"] = 1
    world = sim.create(cloths=cloths, colliders={"floor": FLOOR}).step(SECOND)
    assert crossings_in(world, "c", "d") == 0
    assert world[f"{outer}.positions"][:, 1].mean() > world[f"{inner}.positions"][:, 1].mean() + 0.001


def test_cloth_deep_in_a_closed_mesh_comes_out(sim):
    world = sim.create(cloths={"c": patch(15, 0.3, 0.07)}, colliders={"ball": {"mesh": ball_mesh(0.1)}})
    assert np.linalg.norm(world.step(SECOND)["c.positions"], axis=1).min() > 0.099
    assert world["c.positions"][:, 1].max() > 0.1


@pytest.mark.parametrize("jump", [0.5, 1.5])
def test_cloth_recovers_from_a_bad_pose(sim, jump):
    cloth = sheet(20, (0, 1, 0), (0.4, 0, 0), (0, -0.4, 0))
    world = sim.create(cloths={"c": cloth}, pins={"hand": held([0, 1, 20])}, air={"wind": [0, 0, 0.5]}).step(
        10
    )
    for x in jump, 0:
        world.step(patch={"pins": {"hand": {"position": [x, 0, x / 10]}}})
    assert crossings_in(world.step(2 * SECOND), "c") == 0
    assert world["c.positions"][:, 1].min() < 0.6


def test_warning_about_crossings_lasts_until_a_reset(sim):
    world = sim.create(
        cloths={
            "c": patch(6, 0.2, 0),
            "d": patch(6, 0.2, 0, position=[0.01, 0.3, 0.013], rotation=[70, 0, 0]),
        },
        pins={"p": held(range(36)), "q": held(range(36), "d")},
    )
    assert not world.step().info()["warnings"]
    world.step(patch={"pins": {"q": {"position": [0, -0.3, 0]}}})
    assert world.info()["contact"]["crossings"] == crossings_in(world, "c", "d") > 0
    info = world.step(5, patch={"pins": {"q": {"position": [0, 0, 0]}}}).info()
    assert info["contact"]["crossings"] == 0 and "was crossed" in " ".join(info["warnings"])
    world.call("reset")
    assert not world.info()["warnings"]


@pytest.mark.parametrize(
    "ignored, height", [([], 0.103), (["shelf"], 0.103), (["tray"], 0.051), (["shelf", "tray"], 0.001)]
)
def test_cloth_falls_through_what_it_ignores(sim, ignored, height):
    cloths = {"c": patch(6, 0.1, 0.12, ignore=ignored), "tray": patch(6, 0.2, 0.101)}
    colliders = {"shelf": {"mesh": box_mesh([0.5, 0.02, 0.5]), "position": [0, 0.04, 0]}, "floor": FLOOR}
    world = sim.create(cloths=cloths, colliders=colliders, pins={"p": held(range(36), "tray")}, **VACUUM)
    assert world.step(40)["c.positions"][:, 1] == pytest.approx(height, abs=0.0005)


@pytest.mark.slow
@pytest.mark.parametrize("node", [210, 65, 333])
def test_a_heap_that_is_crossed_all_over_comes_apart_and_does_not_draw_itself_into_a_ball(sim, node):
    """It is hoisted by one node and set down, all without self-collision."""
    cloth = patch(20, 0.4, 0.01, self_collision=False)
    world = sim.create(
        cloths={"c": cloth}, colliders={"floor": FLOOR}, pins={"p": {"cloth": "c", "nodes": [node]}}
    )
    world.step(90, patch={"pins": {"p": {"position": [0, 0.6, 0]}}}, over=0.5)
    world.step(100, patch={"pins": {"p": {"position": [0, 0.1, 0]}}}, over=1.6).step(25, patch={"pins": None})
    assert crossings_in(world, "c") > 400
    world.step(5 * SECOND, patch={"cloths": {"c": {"self_collision": True}}})
    assert crossings_in(world, "c") == 0


def test_taut_cloth_that_cuts_through_a_ball_between_its_nodes_is_lifted_out(sim):
    """A tube starts with its nodes just outside a ball, and all its edges there inside."""
    around, along = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(-0.03, 0.03, 3))
    ring = np.sqrt(0.0605**2 - along**2)
    positions = np.stack([ring * np.cos(around), along, ring * np.sin(around)], axis=2).reshape(-1, 3)
    corner, beside = np.arange(24), np.arange(24) // 12 * 12 + (np.arange(24) + 1) % 12
    triangles = np.r_[np.c_[corner, beside, beside + 12], np.c_[corner, beside + 12, corner + 12]]
    ball = ball_mesh(0.06, 16)
    tube = {"mesh": {"positions": positions, "triangles": triangles}, "stretch": 200}
    world = sim.create(cloths={"c": tube}, colliders={"ball": {"mesh": ball}}, **WEIGHTLESS)
    solid = (ball["positions"], ball["triangles"])
    assert count_crossings(mesh_of(world), solid) > 50
    assert count_crossings(mesh_of(world.step(SECOND)), solid) == 0
