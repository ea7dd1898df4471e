"""What moving walls do to the smoke beside them and within them."""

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
    sheet,
    sheet_mesh,
    smoke_in,
    warnings,
)
from keeping import restore, save

HAZE = {"haze": EVERYWHERE | {"density": 60}}
START, END = [0.1, 0.16, 0.16], [0.35, 0.17, 0.15]
TOOLS = {
    "rod": {"capsule": {"radius": 0.012, "length": 0.15}, "rotation": [15, 0, 10]},
    "ball": {"sphere": {"radius": 0.06}},
    "paddle": sheet_mesh(0.12) | {"rotation": [0, 20, 70]},
    "block": cube_mesh(0.09) | {"rotation": [10, 20, 30]},
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("steps", [4, 48])
def test_tool_leaves_even_haze_even(sim, tool, steps):
    world = sim.create(
        **air([48, 32, 32], 0.01), emitters=HAZE, colliders={"tool": TOOLS[tool] | {"position": START}}
    )
    world.step().update(emitters=None).update(colliders={"tool": {"position": END}}, over=steps / 60)
    for _ in range(4):
        density = world.step(steps // 4)["smoke.density"]
        assert np.abs(density[density != 0] - 1).max() < 0.03
    assert density[..., :24].min() > 0 and imbalance(world) < 1e-5


def test_flapping_cloth_leaves_even_haze_even(sim):
    flap = sheet(12, [0.06, 0.26, 0.06], [0.2, 0, 0], [0, 0, 0.2], held=range(12))
    world = sim.create(**air(16, 0.02), **flap, emitters=HAZE).step().update(emitters=None)
    assert max(np.abs(world.step(5)["smoke.density"] - 1).max() for _ in range(10)) < 0.03


def boxed_puff(sim, kind):
    """A closed space with a warm puff off its centre, and the group that its pose is under."""
    box = cube_mesh(0.12) | {"position": START}
    plates = {
        f"{axis}{side}": sheet_mesh(0.13)
        | {"parent": "box", "position": side * 0.06 * np.eye(3)[axis], "rotation": turn}
        for axis, turn in enumerate([[0, 0, 90], [0, 0, 0], [90, 0, 0]])
        for side in (-1, 1)
    }
    scene = {
        "sphere": {"colliders": {"box": ball(0.08, START, inside=True)}},
        "mesh": {"colliders": {"box": box | {"inside": True}}},
        "plates": {"colliders": plates | {"box": ball(1e-4, START)}},
        "cloth": {
            "cloths": {"bag": box},
            "pins": {"box": {"cloth": "bag", "nodes": list(range(24)), "position": START}},
        },
    }[kind]
    puff = {"puff": ball(0.025, np.add(START, [0, 0.02, 0]), density=60, temperature=9)}
    world = sim.create(**air([24, 16, 16], 0.02, buoyancy=0), **scene, emitters=puff)
    return world.step().update(emitters=None), "pins" if kind == "cloth" else "colliders"


def centroid(world):
    return np.average(centres(world).reshape(-1, 3), axis=0, weights=world["smoke.density"].ravel())


@pytest.mark.parametrize("kind", ["sphere", "mesh", "plates", "cloth"])
@pytest.mark.parametrize(
    "how", [{"teleport": True}, {}, {"over": 0.05}, {"over": 0.3}], ids=["teleport", "leap", "fast", "slow"]
)
def test_closed_space_takes_its_smoke_along(sim, kind, how):
    world, group = boxed_puff(sim, kind)
    twin = restore(sim, save(world.update({group: {"box": {"position": END}}}, **how)), name="twin")
    steps = round(how.get("over", 0) * 60) or 1
    assert np.array_equal(world.step(steps)["smoke.density"], twin.step(steps)["smoke.density"])
    assert smoke_in(world, np.abs(centres(world) - END).max(axis=-1) > 0.0801) == 0
    assert centroid(world) == pytest.approx(np.add(END, [0, 0.02, 0]), abs=0.025)
    assert world["smoke.temperature"].max() > 1 and imbalance(world) < 1e-5 and not warnings(world)


def test_teleport_turns_the_smoke_with_its_cavity(sim):
    world, _ = boxed_puff(sim, "sphere")
    world.update(colliders={"box": {"position": END, "rotation": [0, 0, 90]}}, teleport=True).step()
    assert centroid(world) == pytest.approx(np.add(END, [-0.02, 0, 0]), abs=0.011)


def test_teleported_bag_keeps_the_smoke_that_it_lands_in_outside(sim):
    world, _ = boxed_puff(sim, "cloth")
    own = smoke_in(world)
    world.update(emitters={"fog": ball(0.09, END, density=60)}).step().update(emitters=None)
    world.update(pins={"box": {"position": END}}, teleport=True).step()
    assert smoke_in(world, np.abs(centres(world) - END).max(axis=-1) < 0.0599) <= own * 1.001
    assert imbalance(world) < 1e-5


def test_smoke_that_is_teleported_off_the_grid_is_vented(sim):
    world, _ = boxed_puff(sim, "cloth")
    book = ledger(world.update(pins={"box": {"position": [5, 0, 0]}}, teleport=True).step())
    assert book["present"] == 0 and book["vented"] == pytest.approx(book["emitted"], rel=1e-5)


def test_smoke_that_a_fold_pinches_off_stays_on_its_side(sim):
    """A lid over smoke has a blister, whose neck closes before it is squeezed flat."""

    def lid(neck, belly):
        profile = [
            (-1, 0.3),
            (0.5 - neck, 0.3),
            (0.5 - belly, 0.55),
            (0.5, 0.8),
            (0.5 + belly, 0.55),
            (0.5 + neck, 0.3),
            (2, 0.3),
        ]
        return {"positions": np.array([[x, y, z] for x, y in profile for z in (-1, 2)])}

    triangles = [[2 * k, 2 * k + one, 2 * k + other] for k in range(6) for one, other in [(2, 3), (3, 1)]]
    fog = {"fog": {"box": {"size": [0.1, 0.2, 9]}, "position": [0.5, 0.55, 0], "density": 60}}
    timeline = [
        move(0.1, 0.05, lid={"mesh": lid(0.004, 0.15)}),
        move(0.3, 0.2, lid={"mesh": lid(0.004, 0.005)}),
    ]
    world = sim.create(
        **air([24, 24, 4]),
        colliders={"lid": {"mesh": lid(0.1, 0.15) | {"triangles": triangles}}},
        emitters=fog,
        timeline=timeline,
    )
    world.step().update(emitters=None).step(35)
    assert smoke_in(world, np.s_[:, 7:]) == 0 and imbalance(world) < 1e-5 and not warnings(world)


def test_suction_on_a_trembling_tool_leaves_even_haze_even(sim):
    tool = {"capsule": {"radius": 0.012, "length": 0.3}, "position": [0.16, 0.31, 0.16]}
    world = sim.create(
        **air(24, 0.0135),
        emitters=HAZE,
        colliders={"room": ball(0.15, [0.16] * 3, inside=True), "tool": tool},
    )
    world.step().update(
        emitters={"haze": None, "nozzle": ball(0.01, [0, -0.17, 0], parent="tool", suction=0.01)}
    )
    for step in range(90):
        world.step(patch={"colliders": {"tool": {"position": [0.16 + 0.001 * (-1) ** step, 0.31, 0.16]}}})
    density = world["smoke.density"]
    assert density.max() < min(0.5, 1.1 * density[density > 0].min()) and imbalance(world) < 1e-5


@pytest.mark.parametrize("shift", [0, 0.005])
def test_suction_that_fills_its_cavity_takes_only_the_smoke_there_is(sim, shift):
    world = sim.create(
        **air(16, 0.02), emitters=HAZE, colliders={"c": ball(0.03, [0.16] * 3, inside=True)}
    ).step()
    world.update(emitters={"haze": None, "sink": EVERYWHERE | {"suction": 0.01}})
    book = ledger(world.update(colliders={"c": {"position": [0.16 + shift, 0.16, 0.16]}}, over=0.1).step(6))
    assert book["sucked"] > 0.99 * book["emitted"] and imbalance(world) < 1e-5


@pytest.mark.parametrize(
    "kind, patch",
    [
        ("sphere", {"position": END, "sphere": {"radius": 0.1}}),
        ("mesh", {"mesh": {"positions": cube_mesh(0.12)["mesh"]["positions"] + [0.25, 0, 0]}}),
    ],
)
def test_teleport_that_changes_the_shape_takes_the_smoke_along(sim, kind, patch):
    world, _ = boxed_puff(sim, kind)
    twin = restore(sim, save(world.update(colliders={"box": patch}, teleport=True)), name="twin")
    assert np.array_equal(world.step()["smoke.density"], twin.step()["smoke.density"])
    assert centroid(world)[0] == pytest.approx(END[0], abs=0.02) and imbalance(world) < 1e-5


def test_cavity_that_leaps_half_off_the_grid_vents_that_half(sim):
    world = sim.create(
        **air([24, 16, 16], 0.02), emitters=HAZE, colliders={"c": ball(0.08, START, inside=True)}
    )
    world.step().update(
        emitters=None, colliders={"c": {"position": [0.48, 0.16, 0.16]}}, teleport=True
    ).step()
    assert world["smoke.density"].max() == pytest.approx(1) and imbalance(world) < 1e-5
    assert ledger(world)["vented"] == pytest.approx(ledger(world)["emitted"] / 2, rel=0.05)


def test_slow_shell_takes_its_heat_along(sim):
    world, _ = boxed_puff(sim, "plates")
    heat = world["smoke.temperature"].sum()
    world.update(colliders={"box": {"position": END}}, over=1).step(60)
    assert world["smoke.temperature"].sum() == pytest.approx(heat, rel=0.1)


def test_faces_may_change_as_a_collider_leaps(sim):
    world = sim.create(
        **air(16, 0.02, boundary="periodic"), emitters=HAZE, colliders={"c": ball(0.05, START)}
    ).step(5)
    world.update(smoke={"boundary": "free_slip"}, colliders={"c": {"position": [0.2, 0.16, 0.16]}}).step()
    assert imbalance(world) < 1e-5
