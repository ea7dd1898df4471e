"""Cloth and the smoke's air, both ways."""

import numpy as np
import pytest
from flows import air, ball, cube_mesh, imbalance, move, plate_drag, plume, sheet, smoke_in, warnings


def curtain(nodes, **fabric):
    return sheet(nodes, [0.5, 1.5, 1], [1, 0, 0], [0, -1, 0], held=range(nodes), **fabric)


def border(nodes):
    return [j * nodes + i for j in range(nodes) for i in range(nodes) if {i, j} & {0, nodes - 1}]


def room(boundary="outflow"):
    return air(20, 0.1, boundary=boundary)


@pytest.mark.parametrize("nodes", [5, 33])
def test_plate_has_its_drag_on_a_coarse_mesh_or_a_fine_one(sim, nodes):
    assert plate_drag(sim, nodes) == pytest.approx(1.2, rel=0.15)  # as in the wind outside a grid


@pytest.mark.parametrize("density", [0.2, 0.005])
def test_jet_lifts_cloth_stably(sim, density):
    jet = {"jet": ball(0.2, [1, 0.9, 0.5], velocity=[0, 0, 3], density=1)}
    world = sim.create(**room(), **curtain(10, density=density), emitters=jet)
    for _ in range(20):
        assert world.step(5).info()["smoke"]["cfl"] < 2
    assert world["sheet.positions"][:, 2].mean() > 1.15 and imbalance(world) < 1e-5


def test_plume_lifts_silk(sim):
    def height(name, temperature):
        canopy = sheet(
            9, [0.6, 0.9, 0.6], [0.8, 0, 0], [0, 0, 0.8], held=[0, 8, 72, 80], material="silk", stretch=5
        )
        fire = {"fire": ball(0.25, [1, 0.3, 1], temperature=temperature)}
        return sim.create(name, **room(), **canopy, emitters=fire).step(90)["sheet.positions"][40, 1]

    assert height("cold", 0) < 0.9 < height("hot", 300)


def test_cloth_pushes_air(sim):
    paddle = sheet(6, [0.5, 1.5, 0.8], [1, 0, 0], [0, -1, 0], held=range(36))
    wave = {"at": 0, "over": 0.5, "patch": {"pins": {"hold": {"position": [0, 0, 0.5]}}}}
    world = sim.create(**room(), **paddle, timeline=[wave]).step(24)
    assert world["smoke.velocity"][11:13, 9:11, 9:11, 2] == pytest.approx(1, abs=0.15)


def test_nothing_leaks_through_a_flapping_lid(sim):
    lid = sheet(12, [-0.1, 0.7, -0.1], [1.2, 0.05, 0], [0, 0, 1.2], held=border(12), stretch=40, shear=1)
    heave = [
        {"at": k / 2, "over": 0.2, "patch": {"pins": {"hold": {"position": [0, y, 0]}}}}
        for k, y in enumerate([0.1, -0.05, 0.1, 0])
    ]
    world = sim.create(**plume(20), **lid, timeline=heave).step(150)
    ceiling = int(world["sheet.positions"][:, 1].max() * 20) + 1
    assert ceiling < 17 and smoke_in(world, np.s_[:, 10:ceiling]) > 0.2 * smoke_in(world)
    assert not world["smoke.density"][:, ceiling:].any() and imbalance(world) < 1e-5 and not warnings(world)


@pytest.mark.parametrize("tool", [{"box": {"size": [0.35] * 3}}, cube_mesh(0.35)])
def test_smoke_that_a_tool_squeezes_against_cloth_stays_on_its_side(sim, tool):
    lid = sheet(14, [-0.1, 0.5, -0.1], [1.2, 0, 0], [0, 0, 1.2], held=border(14), stretch=40, shear=1)
    low = {"position": [0.5, 0.15, 0.5], "rotation": [2, 10, 1]}
    poke = [move(0.3, 0.05, tool={"position": [0.45, 0.58, 0.55]}), move(0.2, 0.4, tool=low)]
    fog = {"fog": {"box": {"size": [9, 0.9, 9]}, "density": 60}}
    world = sim.create(**air(16), **lid, colliders={"tool": tool | low}, emitters=fog, timeline=poke)
    world.step().update(emitters=None).step(48)
    ceiling = int(world["sheet.positions"][:, 1].max() * 16) + 1
    assert ceiling < 12 and not world["smoke.density"][:, ceiling:].any() and imbalance(world) < 1e-5


@pytest.mark.parametrize("is_cut", [False, True])
def test_smoke_escapes_through_a_slit(sim, is_cut):
    """The lid's two ends are pulled apart, which opens a slit across it."""
    lid = sheet(13, [-0.1, 0.5, -0.1], [1.2, 0, 0], [0, 0, 1.2], stretch=100, shear=1)
    lid["pins"] = {
        name: {"cloth": "sheet", "nodes": list(range(column, 169, 13))}
        for name, column in (("left", 0), ("right", 12))
    }
    blade = {
        "capsule": {"radius": 0.001, "length": 0.4},
        "position": [0.47, 0.5 if is_cut else 2, 0.1],
        "sharp": True,
    }
    pull = {"pins": {"left": {"position": [-0.15, 0, 0]}, "right": {"position": [0.15, 0, 0]}}}
    timeline = [
        move(0.1, blade={"position": [0.47, blade["position"][1], 0.9]}),
        {"at": 0.15, "patch": {"colliders": None}},
        {"at": 0, "over": 0.4, "patch": pull},
    ]
    world = sim.create(**plume(20), **lid, colliders={"blade": blade}, timeline=timeline).step(150)
    escaped = smoke_in(world, np.s_[:, 12:]) / smoke_in(world)
    assert (escaped > 0.1 if is_cut else escaped == 0) and imbalance(world) < 1e-5


def test_light_cloth_settles_on_the_air_that_it_traps(sim):
    floor = {"floor": {"plane": {"normal": [0, 1, 0]}, "position": [0, 0.12, 0]}}
    scene = room("free_slip") | sheet(10, [0.4, 0.45, 0.4], [1.2, 0.05, 0], [0, 0, 1.2], material="silk")
    world = sim.create(**scene, colliders=floor)
    for _ in range(50):
        assert world.step(6).info()["smoke"]["cfl"] < 1
    assert world["sheet.positions"][:, 1].mean() < 0.14


def test_closed_grid_shelters_cloth_from_the_wind(sim):
    def sway(name, origin):
        scene = room("free_slip") | curtain(8) | {"air": {"wind": [0, 0, 5]}}
        scene["smoke"]["origin"] = origin
        return sim.create(name, **scene).step(30)["sheet.positions"][:, 2].max() - 1

    assert sway("inside", [0, 0, 0]) < 1e-3 and sway("outside", [5, 0, 0]) > 0.3


def test_air_without_density_leaves_cloth_alone(sim):
    falling = sheet(6, [0.5, 1.9, 0.5], [1, 0, 0], [0, 0, 1]) | {"air": {"density": 0}}
    through, alone = sim.create("through", **room(), **falling), sim.create("alone", **falling)
    assert np.array_equal(through.step(20)["sheet.positions"], alone.step(20)["sheet.positions"])


def test_cloth_and_smoke_come_and_go(sim):
    world = (
        sim.create(**curtain(6))
        .step(2)
        .update(room() | {"emitters": {"fog": ball(0.6, [1, 1, 1], density=1)}})
    )
    world.step(3).update(cloths=None, pins=None).step(2).update(curtain(9)).step(3)
    assert imbalance(world) < 1e-5
    assert "smoke.density" not in world.update(smoke=None, emitters=None, publish=None).step(2).frame()
