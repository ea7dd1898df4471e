"""Seams, skins, paint, pressure and render meshes."""

import numpy as np
import pytest
from keeping import restore, save

STILL = {"gravity": [0, 0, 0], "air": {"density": 0}}
SIDE = 9
FIRST_ROW, LAST_ROW = list(range(SIDE)), list(range(SIDE * (SIDE - 1), SIDE * SIDE))


def sheet(top, z=0, **cloth):
    """It is 0.2 m square, and hangs from this height."""
    return {
        "grid": {"nodes": [SIDE, SIDE], "origin": [0, top, z], "u": [0.2, 0, 0], "v": [0, -0.2, 0]},
        **cloth,
    }


def joined(sim, gap, **seam):
    sides = {"a": {"cloth": "upper", "nodes": LAST_ROW}, "b": {"cloth": "lower", "nodes": FIRST_ROW}}
    return sim.create(
        cloths={"upper": sheet(1, density=0.2), "lower": sheet(0.8 - gap, density=1)},
        pins={"rail": {"cloth": "upper", "nodes": FIRST_ROW}},
        seams={"s": sides | seam},
    )


def gap_of(world):
    return np.linalg.norm(world["upper.positions"][LAST_ROW] - world["lower.positions"][FIRST_ROW], axis=1)


def test_a_seam_closes_at_its_speed_and_then_bears_the_weight(sim):
    world = joined(sim, 0.3, speed=0.4)
    assert gap_of(world.step(30)) == pytest.approx(0.1, abs=0.03)
    assert gap_of(world.step(240)).max() < 1e-4
    assert -world["rail.force"][1] == pytest.approx(1.2 * 0.04 * 9.81, rel=0.05)


@pytest.mark.parametrize(("strength", "rips"), [(1, True), (50, False)])
def test_a_seam_rips_above_its_strength(sim, strength, rips):
    """The load is 2 N/m."""
    world = joined(sim, 0.001, strength=strength).step(60)
    assert (gap_of(world).min() > 0.5) == rips and world["lower.sewn"].sum() == (0 if rips else SIDE)


def moved(x):
    return {"skeletons": {"s": {"matrices": [[1, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0]]}}}


def on_a_wall(sim, **skin):
    wall = {"positions": [[-1, 0, 0], [1, 0, 0], [1, 2, 0], [-1, 2, 0]], "triangles": [[0, 1, 2], [0, 2, 3]]}
    wall |= {"joints": [[0] * 4] * 4, "weights": [[1, 0, 0, 0]] * 4}
    return sim.create(
        colliders={"wall": {"mesh": wall, "skeleton": "s"}},
        cloths={"c": sheet(1, 0.3, skin={"from": "wall", **skin})},
        **moved(0),
    )


@pytest.mark.parametrize("distance", [0, 0.05])
def test_skinned_cloth_falls_as_far_as_its_limit_and_goes_with_a_teleport(sim, distance):
    world = on_a_wall(sim, max_distance=distance)
    start = world["c.positions"]
    world.update(moved(0.5), over=0.5).step(60)
    assert np.linalg.norm(world["c.positions"] - start - [0.5, 0, 0], axis=1) == pytest.approx(
        distance, abs=1e-3
    )
    world.update(moved(20), teleport=True).step()
    assert np.linalg.norm(world["c.positions"] - start - [20, 0, 0], axis=1).max() < distance + 1e-3


def test_painted_density_is_weighed_and_shrink_shortens(sim):
    pins = {"rail": {"cloth": "c", "nodes": FIRST_ROW}}
    world = sim.create(cloths={"c": sheet(1, density=0.2, paint={"density": [3] * SIDE**2})}, pins=pins)
    assert -world.step(120)["rail.force"][1] == pytest.approx(0.6 * 0.04 * 9.81, rel=0.01)
    world = sim.create("free", cloths={"c": sheet(1)}, **STILL)
    world.update(cloths={"c": {"paint": {"shrink": 0.8}}}, over=1).step(61)
    rows = world["c.positions"].reshape(SIDE, SIDE, 3)
    assert np.linalg.norm(np.diff(rows, axis=1), axis=2).sum(axis=1).mean() == pytest.approx(0.16, rel=0.03)


def pillow(**cloth):
    """Two squares that lie 0.1 m apart and face away from each other, with stitches all round."""
    index = np.arange(SIDE**2).reshape(SIDE, SIDE)
    y, x = np.divmod(index.ravel(), SIDE)
    a, b, c, d = (part.ravel() for part in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]))
    faces, rim = (
        np.r_[np.c_[a, b, c], np.c_[a, c, d]],
        np.flatnonzero((x % (SIDE - 1)) * (y % (SIDE - 1)) == 0),
    )
    mesh = {
        "positions": (np.r_[np.c_[x, y, 0 * x + 2], np.c_[x, y, 0 * x - 2]] * 0.025).tolist(),
        "triangles": np.r_[faces, faces[:, ::-1] + SIDE**2].tolist(),
    }
    return {"mesh": mesh, "stitches": np.c_[rim, rim + SIDE**2].tolist(), **cloth}


def test_a_cloth_is_weightless_while_it_is_sewn_and_falls_afterwards(sim):
    world = sim.create(cloths={"c": pillow()})
    assert world.step(6).info()["cloths"]["c"]["open_stitches"] == 4 * (SIDE - 1)
    assert world.step(14).info()["cloths"]["c"]["open_stitches"] == 0
    assert world["c.positions"][:, 1].mean() == pytest.approx(0.1, abs=0.005)
    assert world.step(100)["c.positions"][:, 1].max() < -0.5


def test_a_sewn_pillow_inflates_to_the_volume_of_a_tea_bag(sim):
    """Two unit squares hold about 0.2: the paper bag problem."""
    world = sim.create(cloths={"c": pillow(pressure=50)}, **STILL).step(120)
    corners = world["c.positions"][world["c.triangles"]].astype(float)
    assert np.linalg.det(corners).sum() / 6 / 0.2**3 == pytest.approx(0.2, rel=0.15)


def test_a_render_mesh_keeps_its_place_on_the_cloth(sim):
    fine = {"positions": [[0.01, 0.9, 0.004], [0.13, 0.87, 0], [0.1, 0.99, -0.002]], "triangles": [[0, 1, 2]]}
    world = sim.create(cloths={"c": sheet(1, render={"mesh": fine})}, air={"density": 0})
    start = world["c.positions"]
    fall = (world.step(20)["c.positions"] - start).mean(axis=0)
    assert fall[1] < -0.4 and world["c.render.positions"] == pytest.approx(fine["positions"] + fall, abs=1e-5)


@pytest.mark.parametrize("steps", [5, 25, 60])
def test_a_snapshot_goes_on_alike_before_and_after_the_seams_close(sim, steps):
    world = on_a_wall(sim, max_distance=0.05, inertia=0.5)
    worn = pillow(pressure=20, position=[0.5, 1, 0.2], skin={"from": "wall", "max_distance": 0.1})
    world.update(cloths={"pillow": worn}).update(moved(0.5), over=2).step(steps)
    copy = restore(sim, save(world), name="copy")
    for field in "c.positions", "pillow.positions":
        assert np.array_equal(world.step(30)[field], copy.step(30)[field])
