"""Where small emitters put their smoke and how much, and the warnings of smoke that does not do as asked."""

import numpy as np
import pytest
from flows import air, ball, cube_mesh, imbalance, ledger, sheet, sheet_mesh, smoke_in
from keeping import restore, save

ROOM = air(16, 0.02)


def wall(shape):
    """Level, between the centres at 0.15 and at 0.17 m."""
    return {"colliders": {"wall": shape | {"position": [0.16, 0.168, 0.16]}}}


WALLS = {
    "plate": wall({"box": {"size": [1, 0.002, 1]}}),
    "shell": wall(sheet_mesh(1, nodes=5)),
    "closed mesh": wall({"mesh": cube_mesh(1)["mesh"] | {"scale": [1, 0.002, 1]}}),
    "cloth": sheet(3, [-0.1, 0.168, -0.1], [0.5, 0, 0], [0, 0, 0.5], held=range(9)),
}
SLIGHT = {
    "tip": ({"sphere": {"radius": 0.002}}, 4 / 3 * np.pi * 0.002**3),
    "wire": ({"box": {"size": [0.2, 0.002, 0.002]}}, 8e-7),
    "blade": ({"mesh": cube_mesh(1)["mesh"] | {"scale": [0.1, 0.002, 0.1]}}, 2e-5),
    "pad": ({"box": {"size": [0.05, 0.006, 0.05]}}, 1.5e-5),
}


def said(world):
    return "\n".join(text for text in world.info()["warnings"] if text.startswith(("smoke", "emitters")))


@pytest.mark.parametrize("barrier", WALLS)
def test_slight_emitter_keeps_to_its_side_of_a_thin_wall(sim, barrier):
    for name, (shape, volume) in SLIGHT.items():
        for height, side in [(0.163, np.s_[:, :8]), (0.173, np.s_[:, 8:])]:
            source = shape | {"position": [0.165, height, 0.17], "density": 60}
            world = sim.create(
                f"{name} {height * 1000:.0f}", **ROOM, **WALLS[barrier], emitters={"e": source}
            )
            assert smoke_in(world.step(), side) == smoke_in(world) == pytest.approx(volume, rel=0.01), name


@pytest.mark.parametrize("barrier", ["plate", "closed mesh"])
def test_tip_just_inside_a_wall_emits_through_the_nearer_surface(sim, barrier):
    tip = ball(0.001, [0.17, 0.1672, 0.17], density=60)
    world = sim.create(**ROOM, **WALLS[barrier], emitters={"tip": tip}).step()
    assert smoke_in(world, np.s_[:, :8]) == smoke_in(world) > 0


@pytest.mark.parametrize(
    "shape, volume",
    [({"sphere": {"radius": radius}}, 4 / 3 * np.pi * radius**3) for radius in (0.011, 0.014, 0.018, 0.04)]
    + [({"box": {"size": [0.03, 0.025, 0.07]}}, 5.25e-5), (cube_mesh(0.03), 2.7e-5)],
)
def test_emission_does_not_depend_on_placement(sim, shape, volume):
    world, before = sim.create(**ROOM, emitters={"e": shape | {"density": 60}}), 0
    for place in [[0.16] * 3, [0.17] * 3, *np.random.default_rng(1).uniform(0.15, 0.17, (12, 3)).tolist()]:
        emitted = ledger(world.update(emitters={"e": {"position": place}}).step())["emitted"]
        assert emitted - before == pytest.approx(volume, rel=0.101)
        before = emitted
    assert imbalance(world) < 1e-5 and not said(world)


def test_idle_emitters_stay_named_until_a_reset(sim):
    emitters = {"far": ball(0.02, [1, 0, 0], density=1), "deep": ball(0.01, [0.16] * 3, suction=0.001)}
    world = sim.create(**ROOM, colliders={"rock": ball(0.12, [0.16] * 3)}, emitters=emitters).step()
    deep, far = said(world).splitlines()
    assert "emitters.deep" in deep and "buried" in deep and "emitters.far" in far and "outside" in far
    world.step(2).update(colliders=None, emitters={"far": {"position": [0.1] * 3}}).step(4)
    assert said(world).count("(in 3 steps, last at step 3)") == 2
    world.call("reset")
    assert not said(world)


@pytest.mark.parametrize(
    "kind, velocity, viscosity, cause",
    [
        ("free_slip", [1, 0, 0], 0.01, "type"),
        ("no_slip", [1, 0, 0], 0, "viscosity"),
        ("no_slip", [0, 1, 0], 0.01, "across"),
        ("no_slip", [1, 0, 0], 0.01, None),
    ],
)
def test_face_velocity_that_does_nothing_is_named(sim, kind, velocity, viscosity, cause):
    lid = {"y_max": {"type": kind, "velocity": velocity}}
    world = sim.create(**air(8, boundary=lid, viscosity=viscosity)).step()
    assert world["smoke.velocity"].any() == (cause is None)
    assert "y_max.velocity" in said(world) and cause in said(world) if cause else not said(world)


@pytest.mark.parametrize(
    "shape", [ball(0.02, [0, 0, 0]), ball(0.002, [0, 0, 0]), cube_mesh(0.03)], ids=["ball", "tip", "mesh"]
)
@pytest.mark.parametrize("steps", [1, 9])
def test_fast_emitter_leaves_an_even_trail(sim, shape, steps):
    torch = shape | {"position": [0.05, 0.08, 0.08], "density": 100, "temperature": 5}
    world = sim.create(**air([100, 16, 16], 0.01, buoyancy=0), emitters={"torch": torch})
    world.update(emitters={"torch": {"position": [0.95, 0.08, 0.08]}}, over=steps / 60).step(steps)
    along = world["smoke.density"].sum(axis=(0, 1))[10:90]
    assert np.abs(along / along.mean() - 1).max() < 0.21  # a tip's cell holds five poses, give or take one
    assert world["smoke.temperature"].max(axis=(0, 1))[10:90].min() > 0 and imbalance(world) < 1e-5


@pytest.mark.parametrize("teleport", [False, True])
def test_emitter_sweeps_unless_teleported_and_does_so_after_a_restore(sim, teleport):
    world = sim.create(
        **air([40, 8, 8], 0.01), emitters={"e": ball(0.02, [0.05, 0.04, 0.04], density=9)}
    ).step()
    world.update(emitters={"e": {"position": [0.35, 0.04, 0.04]}}, teleport=teleport)
    twin = restore(sim, save(world), name="twin")
    assert np.array_equal(world.step()["smoke.density"], twin.step()["smoke.density"])
    assert (smoke_in(world, np.s_[..., 10:30]) == 0) == teleport


def test_fast_wind_draws_a_streak_from_an_emitter(sim):
    scene = air([64, 8, 8], 0.01, boundary="outflow") | {"air": {"wind": [5, 0, 0]}}
    world = sim.create(**scene, emitters={"e": ball(0.015, [0.05, 0.04, 0.04], density=9)}).step(12)
    along = world["smoke.density"].sum(axis=(0, 1))[12:]
    assert along.min() > 0.95 * along.max() and world.info()["smoke"]["air_substeps"] == 1


def test_slight_emitter_warms_its_cell_alike_at_any_rate(sim):
    def warmth(rate):
        tip = ball(0.002, [0.045] * 3, temperature=100)
        world = sim.create(f"at{rate}", rate=rate, **air(8, 0.01, buoyancy=0), emitters={"tip": tip})
        return world.step(rate // 4)["smoke.temperature"].max()

    assert 10 < warmth(60) == pytest.approx(warmth(960), rel=0.03)


def test_wide_emitter_keeps_to_its_side_of_a_fine_mesh(sim):
    """Millions of pairs of a cell and a triangle, and the nearest centres are beyond the wall."""
    wall, film = (
        sheet_mesh(1.1, 90) | {"position": [0.5, 0.055, 0.5]},
        sheet_mesh(0.9) | {"position": [0.5, 0.056, 0.5]},
    )
    world = sim.create(
        **air([48, 6, 48]), colliders={"wall": wall}, emitters={"film": film | {"density": 9}}
    ).step()
    assert smoke_in(world, np.s_[:, :3]) == 0 < smoke_in(world)


def test_emitter_ahead_of_a_fast_tool_loses_no_smoke(sim):
    tip = ball(0.02, [0.05, 0, 0], parent="tool", density=60)
    world = sim.create(
        **air([100, 16, 16], 0.01), colliders={"tool": ball(0.03, [0.05, 0.08, 0.08])}, emitters={"tip": tip}
    )
    world.update(colliders={"tool": {"position": [0.85, 0.08, 0.08]}}, over=8 / 60).step(8)
    assert ledger(world)["emitted"] == pytest.approx(8 * 4 / 3 * np.pi * 0.02**3, rel=0.1)


@pytest.mark.parametrize("angle", [10, 30, 45])
def test_long_thin_rod_emits_its_volume_at_any_angle(sim, angle):
    rod = {
        "capsule": {"radius": 0.011, "length": 0.9},
        "position": [0.5, 0.5, 0.09],
        "rotation": [0, 0, angle],
        "density": 60,
    }
    world = sim.create(**air([50, 50, 9], 0.02), emitters={"rod": rod}).step()
    assert ledger(world)["emitted"] == pytest.approx(np.pi * 0.011**2 * 0.915, rel=0.1)
