"""Mass-spring cloth against theory."""

import numpy as np
import pytest
from harness import refused

INTEGRATORS = ["semi_euler", "midpoint", "rk4"]
DENSITY, GRAVITY = 0.2, 9.81


def grid(nodes, u=(1, 0, 0), v=(0, 0, 1)):
    return {"grid": {"nodes": nodes, "origin": [0, 0, 0], "u": u, "v": v}}


def hang(sim, shape, held, solver="semi_euler", name="world", rate=60, **fabric):
    cloth = {**shape, "solver": solver, "density": DENSITY, "self_collision": False, **fabric}
    pins = {"pin": {"cloth": "cloth", "nodes": [int(node) for node in held]}} if len(held) else {}
    return sim.create(name, rate=rate, air={"density": 0}, cloths={"cloth": cloth}, pins=pins)


def lattice(side, jitter=0.0):
    """A hanging square metre of nearly equilateral triangles."""
    rows = round(side * 1.15)
    x, y = np.meshgrid(np.linspace(0, 1, side), np.linspace(0, -1, rows))
    x[1::2, 1:-1] += 0.25 / (side - 1)
    x[0::2, 1:-1] -= 0.25 / (side - 1)
    points = np.stack([x, y, 0 * x], axis=-1)
    points[1:-1, 1:-1, :2] += (
        np.random.default_rng(1).uniform(-jitter, jitter, (rows - 2, side - 2, 2)) / side
    )
    triangles = []
    for row in range(rows - 1):
        for a in range(row * side, (row + 1) * side - 1):
            b, c, d = a + 1, a + side, a + side + 1
            triangles += [[a, d, b], [a, c, d]] if row % 2 else [[a, c, b], [b, c, d]]
    return {"mesh": {"positions": points.reshape(-1, 3), "triangles": triangles}}


def at_rest(world, field="cloth.positions"):
    """The field averaged over a second under a window, which takes out any ringing."""
    return np.average([world.step()[field] for _ in range(60)], axis=0, weights=np.hanning(60))


def curtain_drop(world, side):
    """How far the hem has sunk, as a share of ρgL²/2K for K = 200 N/m."""
    return (-at_rest(world)[-side:, 1].mean() - 1) / (DENSITY * GRAVITY / 2 / 200)


@pytest.mark.slow
@pytest.mark.parametrize(
    "nodes, solver, shear",
    [
        ((4, 4), "rk4", 5),
        ((9, 9), "midpoint", 100),
        ((5, 24), "semi_euler", 5),
        ((16, 16), "semi_euler", 100),
    ],
)
def test_a_curtain_stretches_by_its_weft_at_any_resolution_and_does_not_narrow(sim, nodes, solver, shear):
    world = hang(sim, grid(nodes, v=(0, -1, 0)), range(nodes[0]), solver, stretch=[500, 200], shear=shear)
    assert curtain_drop(world, nodes[0]) == pytest.approx(1, rel=0.015)
    assert np.ptp(world["cloth.positions"][:, 0].reshape(nodes[::-1]), axis=1) == pytest.approx(1, abs=1e-4)
    assert at_rest(world, "pin.force") == pytest.approx([0, -DENSITY * GRAVITY, 0], abs=0.005)


@pytest.mark.parametrize("jitter", [0, 0.25])
def test_a_curtain_of_any_triangles_stretches_about_as_much(sim, jitter):
    assert curtain_drop(hang(sim, lattice(12, jitter), range(12), stretch=200), 12) == pytest.approx(
        1, rel=0.1
    )


def test_a_strip_shears_by_its_modulus(sim):
    world = hang(
        sim, grid((5, 9), u=(0, 1, 0), v=(0, 0, 1)), [*range(5), *range(40, 45)], stretch=20000, shear=400
    )
    start = world["cloth.positions"]
    sag = (start - at_rest(world))[20:25, 1].mean()
    assert sag == pytest.approx(DENSITY * GRAVITY / 8 / 400, rel=0.03)


@pytest.mark.parametrize("columns", [10, 20])
def test_a_cantilever_sags_by_its_bending_stiffness(sim, columns):
    """ρgL³/B = 1, clamped between its first two columns; the elastica drops 0.1247 of its reach."""
    length, step = 0.1, 0.1 / (columns - 1.5)
    strip = grid((columns, 5), u=(length + step / 2, 0, 0), v=(0, 0, 4 * step))
    held = [row * columns + column for row in range(5) for column in (0, 1)]
    world = hang(sim, strip, held, stretch=50, shear=25, bend=DENSITY * GRAVITY * length**3, damping=0.05)
    reach, height, _ = at_rest(world)[columns - 1 :: columns].mean(axis=0)
    assert -height / (reach - step / 2) == pytest.approx(0.1247, rel=0.02)


def test_integrators_converge_at_their_orders(sim):
    def end(solver, substeps):
        fabric = {"stretch": 4, "shear": 1, "damping": 0.002, "substeps": substeps}
        world = hang(sim, grid((5, 5)), [0, 4], solver, f"{solver}{substeps}", rate=30, **fabric)
        return world.step(10)["cloth.positions"].astype(float)

    exact = end("rk4", 24)
    for solver, substeps, order in [("semi_euler", 8, 1), ("midpoint", 8, 2), ("rk4", 1, 4)]:
        coarse, fine = (np.linalg.norm(end(solver, count) - exact) for count in (substeps, 2 * substeps))
        assert np.log2(coarse / fine) == pytest.approx(order, abs=0.3), solver


@pytest.mark.slow
@pytest.mark.parametrize("solver", INTEGRATORS)
@pytest.mark.parametrize("damping", [0, 1])
def test_auto_substeps_keep_stiff_cloth_stable_at_any_damping(sim, solver, damping):
    world = hang(sim, grid((10, 10)), [0, 9], solver, stretch=2000, damping=damping)
    cloth = world.step(30)["cloth.positions"].reshape(10, 10, 3)
    assert cloth[..., 1].min() < -0.5
    assert np.linalg.norm(np.diff(cloth, axis=0), axis=-1).max() * 9 < 1.05


def test_too_few_substeps_are_obeyed_and_fault_the_world(sim):
    with refused("faulted"):
        hang(sim, grid((20, 20)), [0], substeps=2).step(60)


def test_a_curved_mesh_with_a_sliver_falls_freely_in_its_own_shape(sim):
    shape = lattice(8)
    points = shape["mesh"]["positions"]
    points[20] = points[21] - [1e-5, 0, 0]
    points[:, 2] = 0.3 * np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])
    world = hang(sim, shape, [], "rk4", bend=1e-3, damping=0)
    assert np.abs(world.step(30)["cloth.positions"] - points - [0, -GRAVITY / 8, 0]).max() < 1e-4
    assert world.info()["cloths"]["cloth"]["substeps"] < 100


def test_damping_that_the_substeps_cannot_bear_is_reported(sim):
    world = hang(sim, grid((8, 8)), [0], substeps=100).step()
    assert [text for text in world.info()["warnings"] if text.startswith("cloths.cloth.damping")]
    assert world.update(cloths={"cloth": {"stretch": 5, "shear": 1}}).step().info()["warnings"] == []


def test_dampers_decay_a_mode_at_their_rate(sim):
    """A sheet of one cell on its top edge is one oscillator, with ω² = 2K/ρL² and decay damping·ω²/2."""
    world = hang(sim, grid((2, 2), v=(0, -1, 0)), [0, 1], "rk4", stretch=100, shear=0.001, damping=0.004)
    squared_rate, decay = 2 * 100 / DENSITY, 0.004 * 100 / DENSITY
    rate, time = np.sqrt(squared_rate - decay**2), np.arange(1, 31) / 60
    swing = np.exp(-decay * time) * (np.cos(rate * time) + decay / rate * np.sin(rate * time))
    drops = [-1 - world.step()["cloth.positions"][2:, 1].mean() for _ in time]
    assert drops == pytest.approx(GRAVITY / squared_rate * (1 - swing), abs=2e-5)
