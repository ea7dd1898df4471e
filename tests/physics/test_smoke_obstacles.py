"""Colliders, cavities and suction in the smoke."""

import numpy as np
import pytest
from flows import (
    EVERYWHERE,
    air,
    ball,
    centres,
    cube_mesh,
    imbalance,
    ledger,
    move,
    plume,
    sheet_mesh,
    smoke_in,
    warnings,
)
from keeping import restore, save

FOG = {"fog": EVERYWHERE | {"density": 60, "temperature": 1}}
BARRIERS = {
    "shell": sheet_mesh(3, nodes=7),
    "foil": {"box": {"size": [3, 0.001, 3]}},
    "closed mesh": {"mesh": cube_mesh(1)["mesh"] | {"scale": [3, 0.002, 3]}},
}
SOLIDS = {
    "sphere": {"sphere": {"radius": 0.17}},
    "box": {"box": {"size": [0.3, 0.3, 0.4]}},
    "capsule": {"capsule": {"radius": 0.15, "length": 0.3}},
    "mesh": cube_mesh(0.3),
}


def foggy(sim, cells=20, **scene):
    """Still air, full of smoke and heat, with the emitter gone."""
    return sim.create(**air(cells, buoyancy=0) | scene, emitters=FOG).step().update(emitters=None)


@pytest.mark.parametrize("tilt", [[0, 0, 0], [9, 20, -12]])
@pytest.mark.parametrize("barrier", BARRIERS)
def test_nothing_leaks_through_a_thin_barrier_as_it_moves(sim, barrier, tilt):
    lid = BARRIERS[barrier] | {
        "position": [0.5, 0.525, 0.5],
        "rotation": tilt,
    }  # level, it lies on the centres
    path = [
        move(0.4, 0.5, lid={"position": [0.5, 0.35, 0.5]}),
        move(0.05, 1, lid={"position": [0.5, 0.7, 0.5]}),
    ]
    path += [move(0.3, 1.1, lid={"position": [0.7, 0.5, 0.5], "rotation": [0, 40, 0]})]
    world = sim.create(**plume(20, diffusion=1e-3), colliders={"lid": lid}, timeline=path).step(90)
    assert smoke_in(world, np.s_[:, 9]) > 0.05 * smoke_in(world)
    assert not world["smoke.density"][:, 10:].any() and not world["smoke.temperature"][:, 10:].any()
    assert imbalance(world) < 1e-5 and not warnings(world)


def test_nothing_leaks_through_a_slanted_shell_that_leaps(sim):
    lid = sheet_mesh(4, nodes=12) | {"position": [0.5, 0.75, 0.5], "rotation": [10, 30, 10]}
    fire = {"fire": {"box": {"size": [1, 0.5, 1]}, "position": [0.5, 0.25, 0.5], "density": 60}}
    world = sim.create(**air(24), colliders={"lid": lid}, emitters=fire).step().update(emitters=None)
    world.update(colliders={"lid": {"position": [0.9, 0.25, 0.2], "rotation": [0, 50, 0]}}).step()
    assert not world["smoke.density"][:, 6:].any() and imbalance(world) < 1e-5


def test_nothing_leaks_through_a_rippling_shell(sim):
    shell = sheet_mesh(1.4, nodes=15) | {"position": [0.5, 0.5, 0.5]}
    flat, random = shell["mesh"]["positions"], np.random.default_rng(1)
    world = sim.create(**plume(20), colliders={"shell": shell}).step(60)
    for _ in range(12):
        rippled = flat + np.outer(
            np.sin(flat @ random.normal(0, 4, 3) + random.uniform(0, 7)), [0.02, 0.12, 0]
        )
        world.update(colliders={"shell": {"mesh": {"positions": rippled}}}, over=0.05).step(3)
    world.update(colliders={"shell": {"mesh": {"positions": flat}}}).step()
    assert not world["smoke.density"][:, 10:].any() and imbalance(world) < 1e-5


@pytest.mark.parametrize("seconds", [0.7, 0.05])
@pytest.mark.parametrize("solid", SOLIDS)
def test_solid_moves_smoke_aside_without_warming_the_air(sim, solid, seconds):
    end = [0.72, 0.55, 0.45]
    path = [move(seconds, 0.05, tool={"position": end, "rotation": [30, 50, 70]})]
    world = foggy(
        sim, colliders={"tool": SOLIDS[solid] | {"position": [0.25, 0.45, 0.5]}}, timeline=path
    ).step(50)
    distance = np.linalg.norm(centres(world) - end, axis=-1)
    assert not world["smoke.density"][distance < 0.14].any() and imbalance(world) < 1e-5
    assert world["smoke.temperature"][distance > 0.32] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("piston", [{"plane": {"normal": [0, 1, 0]}}, sheet_mesh(3), BARRIERS["foil"]])
def test_piston_pushes_air_and_smoke_out_of_a_duct(sim, piston):
    scene = air([8, 16, 8], 1 / 16, buoyancy=0, boundary={"y_min": "outflow", "y_max": "outflow"})
    path = [move(0.6, 0.1, piston={"position": [0, 1.1, 0]})]
    world = foggy(
        sim, **scene, colliders={"piston": piston | {"position": [0, -0.1, 0]}}, timeline=path
    ).step(20)
    assert np.allclose(world["smoke.velocity"][:, 9:], [0, 2, 0], atol=0.01)
    assert smoke_in(world.step(25)) < 1e-6 and imbalance(world) < 1e-5


def test_growing_solid_displaces_its_volume_of_air(sim):
    path = [move(0.5, balloon={"sphere": {"radius": 0.3}})]
    world = sim.create(
        **air(32, boundary={"y_max": "outflow"}), colliders={"balloon": ball(0.2, [0.5] * 3)}, timeline=path
    )
    assert world.step(15)["smoke.velocity"][:, -1, :, 1].mean() == pytest.approx(
        4 * np.pi * 0.25**2 * 0.2, rel=0.05
    )


def test_spinning_solid_drags_viscous_air_and_collects_no_smoke(sim):
    turns = [move(0.25, k / 4, top={"rotation": [0, 0, 90 * (k + 1)]}) for k in range(4)]
    world = foggy(
        sim, **air(24, viscosity=0.05, buoyancy=0), colliders={"top": ball(0.2, [0.5] * 3)}, timeline=turns
    ).step(55)
    radius = 0.5 * 13 / 24  # of the cell below; Stokes flow round a spinning sphere falls off with its square
    assert world["smoke.velocity"][11:13, 11:13, 18, 1].mean() == pytest.approx(
        2 * np.pi * 0.2**3 / radius**2, rel=0.3
    )
    assert world["smoke.density"].max() < 1.01


def untidy_cube(flaw):
    """Half a metre wide."""
    positions, triangles = map(np.array, cube_mesh(0.5)["mesh"].values())
    if flaw == "halves":  # mirror images, which share a wall
        half = positions * [0.5, 1, 1] + [0.125, 0, 0]
        positions, extra = np.r_[half, half * [-1, 1, 1]], triangles[:, ::-1] + len(half)
    else:
        extra = triangles[:1] if flaw == "doubled face" else triangles[:, ::-1]
    return {"mesh": {"positions": positions, "triangles": np.r_[triangles, extra]}, "position": [0.5] * 3}


@pytest.mark.parametrize("flaw", ["doubled face", "two-sided", "halves"])
def test_closed_mesh_with_doubled_faces_is_solid(sim, flaw):
    assert smoke_in(foggy(sim, 16, colliders={"cube": untidy_cube(flaw)})) == pytest.approx(1 - 0.5**3)
    source = sim.create("source", **air(16), emitters={"cube": untidy_cube(flaw) | {"density": 60}})
    assert smoke_in(source.step()) == pytest.approx(0.5**3)


def test_mesh_whose_seams_differ_by_rounding_is_solid(sim):
    for seed in range(20):
        cube, random = cube_mesh(0.5) | {"position": [0.5] * 3}, np.random.default_rng(seed)
        turned = cube["mesh"]["positions"] @ np.linalg.qr(random.normal(size=(3, 3)))[0]
        cube["mesh"]["positions"] = turned + random.uniform(-3e-8, 3e-8, turned.shape)
        world = foggy(sim, 16, colliders={"cube": cube})
        assert smoke_in(world) == pytest.approx(1 - 0.5**3, abs=0.01), seed
        world.call("destroy")


def test_two_sided_sheet_emits_as_a_plain_one(sim):
    source = sheet_mesh(0.5) | {"position": [0.5, 0.47, 0.5], "density": 60}
    source["mesh"]["triangles"] += [corners[::-1] for corners in source["mesh"]["triangles"]]
    assert smoke_in(sim.create(**air(16), emitters={"sheet": source}).step()) == pytest.approx(0.5**2 / 16)


def test_mesh_that_surrounds_the_grid_emits_nothing_into_it(sim):
    source = cube_mesh(3) | {"position": [0.5] * 3, "density": 60}
    del source["mesh"]["triangles"][0]
    assert smoke_in(sim.create(**air(8), emitters={"dome": source}).step()) == 0


def test_child_collider_pushes_air(sim):
    colliders = {"arm": ball(0.01, [0, 0, 0]), "hand": ball(0.15, [0.3, 0.5, 0.5], parent="arm")}
    world = sim.create(
        **air(20), colliders=colliders, timeline=[move(0.4, arm={"position": [0.4, 0, 0]})]
    ).step(12)
    assert world["smoke.velocity"][9:11, 9:11, 13, 0].mean() > 0.4


def test_teleport_and_new_colliders_push_no_air_and_lose_no_smoke(sim):
    world = foggy(sim).update(colliders={"ball": ball(0.2, [0.3, 0.5, 0.5])}).step()
    world.update(colliders={"ball": {"position": [0.7, 0.5, 0.5]}}, teleport=True).step()
    assert not world["smoke.velocity"].any() and imbalance(world) < 1e-5
    assert not world["smoke.density"][np.linalg.norm(centres(world) - [0.7, 0.5, 0.5], axis=-1) < 0.19].any()


def test_last_collider_leaves_a_restored_grid_as_it_leaves_a_live_one(sim):
    world = foggy(sim, colliders={"ball": ball(0.2, [0.5] * 3)}).update(colliders=None)
    stored, expected = save(world), world.step()["smoke.temperature"]
    world.call("destroy")
    assert expected.min() == 1 and np.array_equal(restore(sim, stored).step()["smoke.temperature"], expected)


@pytest.mark.parametrize("cavity", [{"sphere": {"radius": 0.4}}, cube_mesh(0.7)])
def test_suction_clears_a_sealed_cavity_at_its_rate(sim, cavity):
    world = foggy(sim, colliders={"body": cavity | {"position": [0.5] * 3, "inside": True}})
    volume, inside = smoke_in(world), world["smoke.density"] > 0
    assert volume == pytest.approx(0.343 if "mesh" in cavity else 0.268, rel=0.02)
    world.update(emitters={"nozzle": ball(0.01, [0.6, 0.5, 0.4], suction=volume / 2)}).step(60)
    assert np.allclose(world["smoke.density"], inside * np.exp(-0.5), atol=0.01)
    assert np.allclose(world["smoke.temperature"], inside * np.exp(-0.5), atol=0.01)
    assert imbalance(world) < 1e-5 and not warnings(world)


def test_each_pocket_keeps_its_own_air(sim):
    scene = air(16, buoyancy=0, boundary={"y_max": "outflow"})
    walls = {
        "low": sheet_mesh(3) | {"position": [0, 0.25, 0]},
        "high": sheet_mesh(3) | {"position": [0, 0.75, 0]},
    }
    world = foggy(sim, **scene, colliders=walls)
    world.update(emitters={"nozzle": ball(0.1, [0.5] * 3, suction=0.25)}).step(30)
    density = world["smoke.density"]
    assert np.allclose(density[:, :4], 1) and np.allclose(density[:, 12:], 1)
    assert ledger(world)["sucked"] == pytest.approx(0.5 * (1 - np.exp(-0.25)), rel=0.01)


def test_suction_draws_its_flow_through_an_open_face(sim):
    nozzle = {"nozzle": ball(0.05, [0.5, 0.2, 0.5], suction=0.04)}
    world = sim.create(**air(16, boundary={"y_max": "outflow"}), emitters=nozzle).step(5)
    assert world["smoke.velocity"][:, 10, :, 1].mean() == pytest.approx(-0.04, rel=0.01)


def test_same_bits_for_any_threads_and_width(launch):
    scene = plume(
        21,
        viscosity=1e-3,
        diffusion=1e-3,
        boundary={"y_max": "outflow", "x_min": "periodic", "x_max": "periodic"},
    )
    scene["emitters"]["jet"] = ball(0.1, [0.2, 0.5, 0.5], velocity=[6, 1, -2], suction=0.01)
    scene |= {
        "colliders": {"ball": ball(0.15, [0.5] * 3)},
        "timeline": [move(0.3, ball={"position": [0.7, 0.3, 0.6]})],
    }
    results = set()
    for threads, width in [(1, "baseline"), (3, "avx2"), (2, "avx512")]:
        world = launch("--threads", threads, SIMD_CPU=width).create(**scene).step(20)
        results.add((world["smoke.density"].tobytes(), world["smoke.velocity"].tobytes(), str(ledger(world))))
    assert len(results) == 1
