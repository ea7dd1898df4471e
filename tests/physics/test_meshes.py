"""Meshes as files hold them."""

import numpy as np
import pytest
from fabrics import FLOOR, WEIGHTLESS, ball_mesh, held, lattice, sheet
from harness import refused

POINTS, TRIANGLES = lattice(6, 6, "irregular")
FLAT = np.insert(POINTS * 0.05, 1, 0.1, axis=1)


def swing(sim, name, positions, triangles, corner=0):
    world = sim.create(
        name,
        cloths={"c": {"mesh": {"positions": positions, "triangles": triangles}}},
        pins={"p": held([corner])},
    )
    return world.step(20)


def test_a_soup_of_faces_in_any_winding_acts_as_the_clean_mesh(sim):
    faces = TRIANGLES.copy()
    faces[::3] = faces[::3, ::-1]
    faces = np.concatenate([faces, faces[:4], [[0, 0, 1], [0, 1, 2]]])
    soup = FLAT[faces.ravel()] + np.random.default_rng(0).normal(0, 1e-8, (faces.size, 3))
    corner = int(np.argmax(faces.ravel() == 0))
    dirty, clean = (
        swing(sim, "dirty", soup, np.arange(faces.size), corner),
        swing(sim, "clean", FLAT, TRIANGLES),
    )
    assert dirty["c.positions"] == pytest.approx(clean["c.positions"][faces.ravel()], abs=0.003)
    assert len(np.unique(dirty["c.positions"], axis=0)) == 36 and len(dirty["c.triangles"]) == 50
    said = " ".join(dirty.info()["warnings"])
    assert all(words in said for words in ["132 duplicate", "2 degenerate", "4 doubled", "17 faces flipped"])
    assert clean.info()["warnings"] == []


def test_fins_loose_vertices_and_separate_pieces_all_fall_to_the_floor(sim):
    positions = np.concatenate([FLAT, [[0.1, 0.2, 0.1], [1, 0.1, 1]], FLAT + [0.5, 0, 0]])
    fin = [*TRIANGLES[24, [0, 2]], 36]
    mesh = {"positions": positions, "triangles": np.concatenate([TRIANGLES, [fin], TRIANGLES + 38])}
    world = sim.create(cloths={"c": {"mesh": mesh}}, colliders={"floor": FLOOR}).step(60)
    assert np.delete(world["c.positions"][:, 1], 36) == pytest.approx(0.001, abs=0.003)
    said = " ".join(world.info()["warnings"])
    assert "1 non-manifold" in said and "1 vertices left in no face" in said


def test_curved_mesh_is_at_rest_as_given(sim):
    world = sim.create(
        cloths={"c": {"mesh": ball_mesh(0.1) | {"scale": 2}, "rotation": [30, 40, 0]}}, **WEIGHTLESS
    )
    start = world["c.positions"]
    assert np.linalg.norm(start, axis=1) == pytest.approx(0.2)
    assert np.abs(world.step(20)["c.positions"] - start).max() < 1e-4


def test_fan_of_many_triangles_runs(sim):
    around = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    positions = np.concatenate([[[0, 0, 0]], np.stack([np.cos(around), 0 * around, np.sin(around)], axis=1)])
    triangles = [[0, 1 + k, 1 + (k + 1) % 200] for k in range(200)]
    rim = swing(sim, "fan", positions, triangles)["c.positions"][1:]
    assert np.linalg.norm(rim, axis=1) == pytest.approx(1, abs=0.01) and rim[:, 1].mean() < -0.01


@pytest.mark.parametrize(
    "cloth, key",
    [
        (sheet(3, u=(1e-6, 0, 0), v=(0, 0, 1e-6)), "grid"),
        ({"mesh": {"positions": [[0, 0, 0], [1, 0, 0], [2, 0, 0]], "triangles": [[0, 1, 2]]}}, "mesh"),
        (sheet(3, positions=[[0, 0, 0]]), "positions"),
    ],
)
def test_cloth_that_cannot_be_is_refused_by_key(sim, cloth, key):
    with refused("invalid", f"cloths.c.{key}"):
        sim.create(cloths={"c": cloth})
