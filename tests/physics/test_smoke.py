"""The smoke's flow, transport, boundaries and emitters."""

import itertools

import flows
import numpy as np
import pytest
from flows import EVERYWHERE, air, ball, centres, imbalance, ledger, plume, smoke_in, warnings
from harness import refused
from keeping import restore, save

AXES = "xyz"


def faces(axis, low, high):
    return {f"{AXES[axis]}_min": low, f"{AXES[axis]}_max": high}


@pytest.mark.slow
@pytest.mark.parametrize("reynolds, cells, seconds, allowed", [(100, 32, 12, 0.015), (1000, 96, 40, 0.03)])
def test_cavity_matches_ghia(sim, reynolds, cells, seconds, allowed):
    assert flows.cavity_error(flows.cavity(sim, reynolds, cells, seconds)) < allowed


def test_taylor_green_vortex_decays_at_its_rate(sim):
    _, measured, exact = flows.taylor_green(sim, 32, viscosity=0.01)
    assert measured == pytest.approx(exact, rel=0.02)


def test_cfl_8_is_stable_and_conservative(sim):
    world = flows.fast_jet(sim).step(50)
    assert world.info()["smoke"]["cfl"] > 8 and not warnings(world)
    assert imbalance(world) < 1e-5 and world["smoke.density"].min() >= 0
    assert world["smoke.temperature"].max() < 50.5 and np.abs(world["smoke.velocity"]).max() < 1.5


def test_plume_rises_and_keeps_its_smoke_and_heat(sim):
    world = sim.create(**plume(24)).step(60).update(emitters=None)
    heat = world["smoke.temperature"].sum(dtype=float)
    world.step(60)
    assert world["smoke.temperature"].sum(dtype=float) == pytest.approx(heat, rel=1e-4)
    assert world["smoke.temperature"].max() < 1.001 and imbalance(world) < 1e-5
    assert smoke_in(world, np.s_[:, 12:]) > 0.8 * smoke_in(world)
    assert 0 < world.info()["smoke"]["pressure_residual"] <= 1e-3


def test_ledger_balances_with_every_way_out(sim):
    scene = plume(20, decay=0.3, diffusion=1e-3, boundary={"y_max": "outflow"})
    scene["emitters"]["nozzle"] = ball(0.06, [0.6, 0.45, 0.5], suction=0.01)
    world = sim.create(**scene).step(150)
    book = ledger(world)
    assert min(book.values()) > 0.02 * book["emitted"]
    assert book["present"] == pytest.approx(smoke_in(world), rel=1e-5) and imbalance(world) < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("buoyancy", [0, 2])
def test_ledger_still_balances_after_ten_minutes(sim, buoyancy):
    scene = plume(6, buoyancy=buoyancy)
    scene["emitters"]["fire"]["sphere"]["radius"] = 0.2
    assert imbalance(sim.create(**scene).step(36000)) < 1e-4


@pytest.mark.parametrize("boundary", ["free_slip", "outflow", "periodic"])
def test_sor_agrees_with_multigrid(sim, boundary):
    sor, multigrid = (
        sim.create(name, **plume(15, pressure=name, boundary=boundary)).step(30)["smoke.density"]
        for name in ("sor", "multigrid")
    )
    assert np.abs(sor - multigrid).sum() < 0.01 * multigrid.sum()


@pytest.mark.parametrize("boundary", ["no_slip", "outflow", "periodic"])
def test_any_cell_counts_work(sim, boundary):
    shapes = [
        *itertools.product([1, 3], repeat=3),
        (2, 2, 2),
        (16, 1, 5),
        (17, 2, 33),
        (300, 2, 1),
        (1, 1, 70),
    ]
    emitters = {
        "all": EVERYWHERE | {"density": 1},
        "jet": ball(0.08, [0.05] * 3, temperature=30, velocity=[1, 2, 3]),
    }
    for cells, pressure in itertools.product(shapes, ["multigrid", "sor"]):
        scene = air(
            cells, 0.1, boundary=boundary, pressure=pressure, viscosity=0.01, diffusion=0.01, vorticity=1
        )
        world = sim.create(**scene, emitters=emitters).step(5)
        assert world["smoke.density"].shape == cells[::-1]
        assert imbalance(world) < 1e-5 and np.abs(world["smoke.velocity"]).max() < 4, cells
        assert pressure == "sor" or not warnings(world), cells
        world.call("destroy")


@pytest.mark.parametrize("axis, sign", itertools.product(range(3), [1, -1]))
def test_inflow_flushes_smoke_through_any_face(sim, axis, sign):
    flow = sign * np.eye(3)[axis]
    boundary = faces(axis, *[{"type": "inflow", "velocity": flow}, "outflow"][::sign])
    world = sim.create(
        **air(16, boundary=boundary), emitters={"puff": ball(0.2, [0.5] * 3, density=60)}
    ).step()
    world.update(emitters=None).step(80)
    assert ledger(world)["vented"] == pytest.approx(ledger(world)["emitted"], rel=1e-4)
    assert np.allclose(world["smoke.velocity"], flow, atol=2e-3)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("field, source", [("density", {"density": 60}), ("temperature", {"temperature": 5})])
def test_fast_puff_enters_empty_layers_as_it_does_empty_rows(sim, field, source, sign):
    def after_blowing(axis):
        """Transport skips what is out of reach along z, and nothing along y."""
        along = np.eye(3, dtype=int)[axis]
        scene = air((8 + 32 * along).tolist(), 0.1, buoyancy=0, boundary="outflow")
        puff = {"puff": ball(0.2, 0.4 + along * (1.6 - sign), **source)}
        world = sim.create(AXES[axis], **scene, emitters=puff).step()
        world.update(emitters=None, air={"wind": 27 * sign * along}).step(4)
        assert world.info()["smoke"]["transport_substeps"] == 5
        return world[f"smoke.{field}"]

    along_y, along_z = after_blowing(1), after_blowing(2)
    assert along_y.max() > 0.5 and np.allclose(along_z.swapaxes(0, 1), along_y, atol=1e-5)


@pytest.mark.parametrize("axis", range(3))
def test_moving_wall_gives_couette_flow(sim, axis):
    along = (axis + 1) % 3
    boundary = faces(along, "periodic", "periodic")
    boundary |= faces(axis, "no_slip", {"type": "no_slip", "velocity": np.eye(3)[along]})
    world = sim.create(**air(9, viscosity=1, boundary=boundary)).step(80)
    assert np.allclose(world["smoke.velocity"][..., along], centres(world)[..., axis], atol=2e-3)


def test_periodic_grid_has_no_seam(sim):
    def after_drifting(name, start):
        emitters = {
            "puff": ball(0.15, start, density=60, temperature=5),
            "push": EVERYWHERE | {"velocity": [5, -2, 1]},
        }
        scene = air(16, boundary="periodic", buoyancy=1, vorticity=1, viscosity=1e-3, diffusion=1e-3)
        return (
            sim.create(name, **scene, emitters=emitters)
            .step()
            .update(emitters=None)
            .step(20)["smoke.density"]
        )

    one, other = after_drifting("one", [0.25] * 3), after_drifting("other", [0.75] * 3)
    assert np.abs(np.roll(one, 8, axis=(0, 1, 2)) - other).max() < 1e-3 * one.max()


@pytest.mark.parametrize("diffusion, steps", [(0.002, 30), (0.1, 1)])
def test_diffusion_spreads_at_its_rate(sim, diffusion, steps):
    def variance():
        return np.average(((centres(world) - 0.5) ** 2).sum(axis=-1), weights=world["smoke.density"])

    world = sim.create(
        **air(24, diffusion=diffusion), emitters={"puff": ball(0.1, [0.5] * 3, density=60)}
    ).step()
    before = variance()
    world.update(emitters=None).step(steps)
    assert (
        variance() - before == pytest.approx(6 * diffusion * steps / 60, rel=0.01) and imbalance(world) < 1e-5
    )


def test_buoyancy_opposes_gravity_and_decay_spares_heat(sim):
    scene = air(4, boundary="periodic", decay=2) | {"gravity": [3, 0, -4]}
    world = sim.create(**scene, emitters={"all": EVERYWHERE | {"density": 60, "temperature": 10}}).step()
    world.update(emitters=None).step(59)
    assert np.allclose(world["smoke.velocity"], 0.33 * np.array([-0.6, 0, 0.8]), atol=1e-4)
    assert np.allclose(world["smoke.density"], np.exp(-2)) and np.allclose(world["smoke.temperature"], 10)


def test_wind_enters_by_open_faces_only(sim):
    wind = {"wind": [2, 0, -1]}
    assert np.allclose(
        sim.create("open", air=wind, **air(12, boundary="outflow")).step(40)["smoke.velocity"], wind["wind"]
    )
    assert not sim.create("closed", air=wind, **air(12)).step(5)["smoke.velocity"].any()


def test_wind_returns_once_a_duct_is_unblocked(sim):
    gate = {"gate": {"box": {"size": [0.1, 9, 9]}, "position": [0.5, 0, 0]}}
    world = sim.create(
        air={"wind": [2, 0, 0]}, colliders=gate, **air([16, 4, 4], boundary=faces(0, "outflow", "outflow"))
    )
    assert np.abs(world.step(10)["smoke.velocity"]).max() < 0.01
    assert np.allclose(world.update(colliders=None).step(300)["smoke.velocity"], [2, 0, 0], atol=0.05)


@pytest.mark.parametrize(
    "shape, volume, tolerance",
    [
        ({"sphere": {"radius": 0.3}}, 4 / 3 * np.pi * 0.3**3, 0.03),
        ({"capsule": {"radius": 0.15, "length": 0.4}}, np.pi * 0.15**2 * 0.6, 0.03),
        ({"box": {"size": [0.5, 0.3, 0.4]}}, 0.06, 0.03),
        (flows.cube_mesh(0.4), 0.4**3, 0.03),
        ({"plane": {"normal": [1, 2, 3]}}, 0.5, 0.03),
        ({"sphere": {"radius": 0.3}, "inside": True}, 1 - 4 / 3 * np.pi * 0.3**3, 0.01),
        ({"sphere": {"radius": 0.004}}, 4 / 3 * np.pi * 0.004**3, 1e-4),
        (flows.cube_mesh(0.01), 1e-6, 1e-4),
        ({"capsule": {"radius": 0.001, "length": 0.6}}, np.pi * 1e-6 * 0.6, 0.15),
    ],
)
def test_emitter_fills_its_volume(sim, shape, volume, tolerance):
    emitter = shape | {"position": [0.503, 0.501, 0.498], "rotation": [20, 30, 40], "density": 60}
    assert smoke_in(sim.create(**air(32), emitters={"source": emitter}).step()) == pytest.approx(
        volume, rel=tolerance
    )


def test_small_emitter_follows_its_parent(sim):
    tool = ball(0.05, [0.5, 0.5, 0.5], rotation=[0, 0, 90])
    tip = ball(0.005, [0.26, 0.01, 0.01], parent="tool", density=60)
    density = sim.create(**air(16), colliders={"tool": tool}, emitters={"tip": tip}).step()["smoke.density"]
    assert np.argwhere(density).tolist() == [[8, 12, 7]]


def test_caps_show_in_warnings_and_lose_no_smoke(sim):
    gale = EVERYWHERE | {"velocity": [5000, 0, 0], "density": 1}
    world = sim.create(**air(8, boundary="periodic", viscosity=1e5), emitters={"gale": gale}).step(2)
    said = " ".join(warnings(world))
    assert "cap on substeps" in said and "viscosity" in said and imbalance(world) < 1e-4
    world.update(smoke={"viscosity": 0}).step().update(smoke=None, publish=None).step()
    viscosity, transport, substeps = warnings(world)
    assert "too fast for its substeps" in substeps
    assert viscosity.endswith("(in 2 steps, last at step 2)") and transport.endswith(
        "(in 3 steps, last at step 3)"
    )


def test_flow_that_blows_up_faults_the_world(sim):
    world = sim.create(rate=1, **plume(8, vorticity=1e4, boundary="periodic"))
    with refused("faulted", saying="no longer finite"):
        world.step(200)


def test_boundaries_can_change_while_running(sim):
    world = sim.create(**plume(16)).step(60)
    for boundary in ["periodic", "outflow", "no_slip", "periodic", "free_slip"]:
        world.update(smoke={"boundary": boundary}).step(15)
    assert ledger(world)["vented"] > 0 and imbalance(world) < 1e-5 and not warnings(world)


@pytest.mark.parametrize("face", [{"type": "inflow", "velocity": [2, 1, 0]}, {"type": "no_slip"}])
def test_changed_face_acts_in_the_next_step_as_it_does_after_a_restore(sim, face):
    duct = faces(0, {"type": "inflow", "velocity": [1, 0, 0]}, "outflow")
    world = sim.create(**plume(8, boundary=duct)).step(5).update(smoke={"boundary": {"x_min": face}})
    stored, expected = save(world), world.step()["smoke.velocity"]
    world.call("destroy")
    assert np.array_equal(restore(sim, stored).step()["smoke.velocity"], expected)
