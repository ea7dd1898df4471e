"""Wide grids are solved in a layout of their own, and must behave as any mesh does, with few substeps too."""

import fabrics
import numpy as np
import pytest
from fabrics import DENSITY, FLOOR, VACUUM, WEIGHTLESS, G, held, mean_of, sheet
from keeping import assert_same, restore, save


def as_mesh(world):
    frame = world.frame()
    uvs = np.zeros((len(frame["c.positions"]), 2))
    uvs[frame["c.triangles"]] = frame["c.uvs"]
    return {"positions": frame["c.positions"], "triangles": frame["c.triangles"], "uvs": uvs}


@pytest.mark.parametrize("columns, rows", [(24, 2), (32, 9), (35, 12), (50, 41)])
def test_a_grid_moves_as_its_mesh_does(sim, columns, rows):
    fabric = {"stretch": 100, "shear": 20, "bend": 1e-3, "self_collision": False}
    turn = {"at": 0, "over": 0.2, "patch": {"pins": {"edge": {"rotation": [10, 0, 0]}}}}
    scene = {"pins": {"edge": held([*range(0, columns * rows, columns), columns - 1])}, "timeline": [turn]}
    cloth = sheet([columns, rows], u=(0.02 * columns, 0, 0), v=(0, 0, 0.02 * rows), **fabric)
    grid = sim.create("grid", cloths={"c": cloth}, **scene)
    rest = grid["c.positions"]
    mesh = sim.create("mesh", cloths={"c": {"mesh": as_mesh(grid), **fabric}}, **scene)
    forces = [mean_of(world, "edge.force", 10) for world in (grid, mesh)]
    travel = np.abs(mesh["c.positions"] - rest).max()
    assert travel > 0.01 and grid["c.positions"] == pytest.approx(mesh["c.positions"], abs=0.02 * travel)
    assert forces[0] == pytest.approx(forces[1], abs=0.02 * np.linalg.norm(forces[1]))


def test_its_shear_bending_and_damping_are_true(sim):
    for (measured, expected), tolerance in (
        (fabrics.measure_shear(sim, 25, "grid"), 0.05),
        (fabrics.measure_droop(sim, 22, "grid", 2), 0.06),
        (fabrics.measure_damping(sim, 24), 0.05),
    ):
        assert measured == pytest.approx(expected, rel=tolerance)


def test_pins_bear_its_weight_as_they_and_its_density_change(sim):
    cloth = sheet([25, 8], v=(0, -0.4, 0), self_collision=False)
    world = sim.create(cloths={"c": cloth}, pins={"first": held(range(25))})
    assert mean_of(world.step(30), "first.force", 20)[1] == pytest.approx(-0.4 * DENSITY * G, rel=0.01)
    world.update(pins={"first": None, "second": held(range(50, 75))}, cloths={"c": {"density": 0.5}})
    assert mean_of(world.step(90), "second.force", 30)[1] == pytest.approx(-0.4 * 0.5 * G, rel=0.02)


def test_it_goes_on_bit_for_bit_from_a_snapshot(sim):
    world = sim.create(
        cloths={"c": sheet([45, 44], (0, 0.3, 0), substeps=6)},
        pins={"corners": held([0, 44])},
        colliders={"floor": FLOOR},
        publish=["c.velocities"],
    ).step(20)
    assert world.info()["contact"]["contacts"] > 0
    restored = restore(sim, save(world), name="restored")
    assert_same(world.step(5), restored.step(5))


@pytest.mark.parametrize("kind", ["grid", "irregular"])
def test_few_substeps_limit_the_stretch_at_two_pins_and_do_not_make_it_shiver(sim, kind):
    cloth = fabrics.strip(49, 49, (1, 0, 0), (0, -1, 0), kind, stretch=1e5, shear=5e4, substeps=8)
    world = sim.create(cloths={"c": cloth}, pins={"p": held([0, 48])}, **VACUUM)
    rest, sides = world["c.positions"], world["c.triangles"][:, :2]

    def lengths(positions):
        return np.linalg.norm(positions[sides[:, 0]] - positions[sides[:, 1]], axis=1)

    assert mean_of(world.step(300), "p.force", 300)[1] == pytest.approx(-DENSITY * G, rel=0.01)
    before, now, after = (world.step()["c.positions"] for _ in range(3))
    assert np.percentile(lengths(now) / lengths(rest) - 1, 99) < 0.09  # 0.12 without limits
    assert np.abs(before - 2 * now + after).max() < 1e-3


def pulled(sim, cloth, fixed, moving, distance):
    """The force along x on some held nodes, once others are moved away."""
    pins = {"fixed": held(fixed.ravel()), "moving": held(moving.ravel())}
    world = sim.create(cloths={"c": cloth | {"self_collision": False}}, pins=pins, **VACUUM, **WEIGHTLESS)
    return world.update(pins={"moving": {"position": [distance, 0, 0]}}, over=0.2).step(60)["fixed.force"][0]


@pytest.mark.parametrize("along_u", [True, False], ids=["rows", "columns"])
@pytest.mark.parametrize("length", [32, 33, 41])
def test_cords_make_up_the_stiffness_from_edge_to_edge(sim, length, along_u):
    nodes, along, across = np.arange(25 * length), (1, 0, 0), (0, 0, 24 / (length - 1))
    cloth = sheet([length, 25], u=along, v=across) if along_u else sheet([25, length], u=across, v=along)
    by_place = nodes.reshape(25, length).T if along_u else nodes.reshape(length, 25)
    force = pulled(sim, cloth | {"substeps": 32}, by_place[0], by_place[-1], 0.01)
    assert force == pytest.approx(2000 * 0.01 * across[2], rel=0.03)


@pytest.mark.parametrize("columns", [9, 33])
def test_a_thread_held_at_both_ends_is_not_limited(sim, columns):
    """It has its true tension, to which the cords across it add some."""
    cloth = sheet([columns, 5], v=(0, 0, 0.125), stretch=1e5, damping=0.1, substeps=4)
    nodes = np.arange(5 * columns).reshape(5, columns)
    force = pulled(sim, cloth, nodes[:, :4], nodes[:, 4:], 0.2 / (columns - 1))
    assert 1 < force / (1e5 * 0.2 * 0.125) < 1.5


@pytest.mark.parametrize("columns", [20, 64])
def test_tethers_spare_the_threads_at_a_lone_pin_until_it_lets_go(sim, columns):
    cloth = sheet([columns, 64], v=(0, -1, 0), stretch=1e5, substeps=8, self_collision=False)
    world = sim.create(cloths={"c": cloth}, pins={"p": held([0])}).step(240)
    positions = world["c.positions"]
    assert np.linalg.norm(positions[columns] - positions[0]) < 1.3 / 63
    assert mean_of(world, "p.force", 120)[1] == pytest.approx(-DENSITY * G, rel=0.02)
    assert world.update(pins=None).step(60)["c.positions"][:, 1].max() < -1
