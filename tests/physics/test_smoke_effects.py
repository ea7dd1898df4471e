"""Gas that is blown in, turbulence, cooling, colour and fire."""

import numpy as np
import pytest
from fires import expected_fire, measure_fire
from flows import air, ball, centres, imbalance, ledger, plume
from keeping import assert_same, restore, save

RED, TEAL = [1, 0, 0], [0, 0.5, 0.5]


def test_gas_that_is_blown_in_moves_the_air_by_its_flow(sim):
    pipe = air([32, 4, 4], 0.01, boundary={"x_max": "outflow"})
    world = sim.create(**pipe, emitters={"port": ball(0.012, [0.02, 0.02, 0.02], flow=3.2e-4)}).step(5)
    assert world["smoke.velocity"][:, :, 20, 0].mean() == pytest.approx(3.2e-4 / 0.04**2, rel=0.01)


@pytest.mark.parametrize("is_stirred", [False, True])
def test_gas_clears_a_sealed_haze_from_its_port_and_loses_no_smoke(sim, is_stirred):
    haze = {"box": {"size": [9] * 3}, "density": 60}
    world = sim.create(
        **air(16, 0.01), emitters={"haze": haze}, colliders={"tool": ball(0.02, [0.05, 0.08, 0.08])}
    ).step()
    world.update(emitters={"haze": None, "port": ball(0.02, [0.08] * 3, flow=1e-3)})
    world.update(colliders={"tool": {"position": [0.05 + 0.01 * is_stirred, 0.08, 0.08]}}, over=0.5).step(30)
    density = world["smoke.density"]
    assert density[8, 8, 9] < 0.05 and density[0, 0, 0] > 1 and density.min() >= 0 and imbalance(world) < 1e-4


def test_heat_cools_and_leaves_the_smoke(sim):
    world = sim.create(**plume(16, buoyancy=0, cooling=3)).step().update(emitters=None)
    before, after = world.frame(), world.step(30).frame()
    assert after["smoke.temperature"] == pytest.approx(before["smoke.temperature"] * np.exp(-1.5), rel=1e-4)
    assert np.array_equal(after["smoke.density"], before["smoke.density"])


def test_turbulence_has_its_strength_in_smoke_and_none_outside(sim):
    room = air(32, boundary="periodic", turbulence={"strength": 2, "scale": 0.15})
    assert not sim.create("clear", **room).step(3)["smoke.velocity"].any()
    world = sim.create(**room, emitters={"haze": {"box": {"size": [9] * 3}, "density": 600}}).step(2)
    assert np.sqrt((world["smoke.velocity"] ** 2).sum(axis=-1).mean()) == pytest.approx(2 / 60, rel=0.15)


def test_turbulence_follows_its_seed_through_a_snapshot(sim):
    first, other = (
        sim.create(f"w{seed}", **plume(16, turbulence={"strength": 1, "seed": seed})).step(20)
        for seed in (1, 2)
    )
    assert np.abs(first["smoke.density"] - other["smoke.density"]).sum() > 0.01 * first["smoke.density"].sum()
    assert_same(restore(sim, save(first), name="twin").step(5), first.step(5))


def coloured(**keys):
    return air(20, **keys) | {"publish": ["smoke.color"]}


def test_colours_mix_by_amount_and_start_white(sim):
    world = sim.create(**coloured(), emitters={"white": ball(0.2, [0.5] * 3, density=60)}).step()
    assert (world["smoke.color"] == 1).all()
    world.update(emitters={"white": None, "red": ball(0.2, [0.5] * 3, density=180, color=RED)}).step()
    assert world["smoke.color"][10, 10, 10] == pytest.approx([1, 0.25, 0.25], abs=1e-6)
    twin = restore(sim, save(world.update(emitters=None)), name="twin")
    assert_same(twin.step(2), world.step(2))


def test_one_colour_stays_itself_whatever_acts_on_the_smoke(sim):
    emitters = {
        "fire": ball(0.12, [0.5, 0.2, 0.5], density=20, temperature=60, color=TEAL),
        "drain": ball(0.08, [0.6, 0.5, 0.5], suction=0.01),
        "port": ball(0.08, [0.4, 0.5, 0.5], flow=0.01),
    }
    scene = coloured(decay=0.5, diffusion=1e-4, boundary={"y_max": "outflow"})
    world = sim.create(**scene, emitters=emitters, colliders={"tool": ball(0.1, [0.1, 0.3, 0.5])})
    world.update(colliders={"tool": {"position": [0.9, 0.3, 0.5]}}, over=1).step(60)
    assert np.abs(world["smoke.color"][world["smoke.density"] > 1e-3] - TEAL).max() < 1e-3
    assert centres(world)[world["smoke.density"] > 1e-3][:, 1].max() > 0.5


def fuelled_tube(sim, **keys):
    """Full of 10 g/m³ of fuel, which warms its air by 265 K."""
    scene = air([32, 2, 2], 0.01, buoyancy=0, fire={"ignition": 100}, **keys)
    scene["publish"] = [*scene["publish"], "smoke.fuel", "smoke.flame"]
    return (
        sim.create(**scene, emitters={"gas": {"box": {"size": [9] * 3}, "fuel": 0.6}})
        .step()
        .update(emitters=None)
    )


def light(world):
    match = {"box": {"size": [0.02, 1, 1]}, "position": [0.01, 0, 0], "temperature": 300}
    return world.step(patch={"emitters": {"match": match}}).update(emitters=None)


def test_fuel_waits_until_it_is_lit_and_then_burns_through_to_heat_and_soot(sim):
    world = fuelled_tube(sim).step(10)
    assert world["smoke.fuel"] == pytest.approx(0.01) and not world["smoke.density"].any()
    flame = light(world).step(20)["smoke.flame"][0, 0]
    assert 2 < flame.argmax() < 28 and flame[-1] == 0
    twin = restore(sim, save(world), name="twin")
    assert_same(twin.step(200), world.step(200))
    assert world["smoke.temperature"][..., 4:] == pytest.approx(0.01 * 3.2e7 / 1206, rel=1e-3)
    fuel = world.info()["smoke"]["fuel"]
    assert (
        fuel["burned"] == pytest.approx(fuel["emitted"], rel=1e-4)
        and fuel["present"] < 1e-6 * fuel["emitted"]
    )
    assert (
        ledger(world)["present"] == pytest.approx(30 * fuel["burned"], rel=1e-4) and imbalance(world) < 1e-4
    )


def test_a_flame_pushes_air_out_by_its_expansion(sim):
    world = light(fuelled_tube(sim, boundary={"x_max": "outflow"})).step(10)
    watts = world["smoke.flame"].sum() * 0.01**3
    assert world.step()["smoke.velocity"][0, 0, -1, 0] * 0.02**2 == pytest.approx(
        0.1 * watts / (1206 * 293), rel=0.02
    )


@pytest.mark.slow
def test_a_burner_has_the_flame_and_plume_of_a_real_one(sim):
    fire, law = (
        measure_fire(sim, 300, 0.6, seconds=8, vorticity=1.5, turbulence={"strength": 0.3}),
        expected_fire(300, 0.6),
    )
    assert (fire.height, fire.speed, fire.warmth) == pytest.approx(
        (law.height, law.speed, law.warmth), rel=0.25
    )


def test_gas_is_blown_in_from_a_port_that_moves(sim):
    pipe = air([32, 4, 4], 0.01, boundary={"x_max": "outflow"})
    world = sim.create(**pipe, emitters={"port": ball(0.012, [0.02, 0.02, 0.02], flow=3.2e-4)})
    world.update(emitters={"port": {"position": [0.12, 0.02, 0.02]}}, over=5 / 60).step(5)
    assert world["smoke.velocity"][:, :, 25, 0].mean() == pytest.approx(3.2e-4 / 0.04**2, rel=0.01)


def test_noise_varies_a_source_about_its_mean_and_follows_its_seed(sim):
    def first_step(name, **noise):
        source = {"box": {"size": [9] * 3}, "density": 60, "noise": {"strength": 0.8, "scale": 0.1} | noise}
        return sim.create(name, **air(24), emitters={"source": source}).step()

    world = first_step("first")
    density = world["smoke.density"]
    assert density.mean() == pytest.approx(1, abs=0.08) and density.std() > 0.3 and imbalance(world) < 1e-5
    assert density.min() > 0.199 and density.max() < 1.801
    assert np.array_equal(density, first_step("again")["smoke.density"])
    assert abs(np.corrcoef(density.ravel(), first_step("other", seed=1)["smoke.density"].ravel())[0, 1]) < 0.1
    assert world.step(299)["smoke.density"].std() < 0.3 * 300 * density.std()


def test_noise_breaks_the_symmetry_of_a_plume(sim):
    scene = plume(16)
    scene["emitters"]["fire"]["noise"] = {}
    world = sim.create(**scene).step(50)
    density = world["smoke.density"]
    assert np.abs(density - density[..., ::-1]).sum() > 0.05 * density.sum()
    assert_same(restore(sim, save(world), name="twin").step(3), world.step(3))


@pytest.mark.parametrize(
    "keys, velocity",
    [
        ({"local_velocity": [0, 2, 0], "rotation": [0, 0, 90]}, [-2, 0, 0]),
        ({"inherit": 0.5}, [0, 0, 1.5]),
        ({"velocity": [0, 1, 0], "local_velocity": [1, 0, 0], "inherit": 1}, [1, 1, 3]),
    ],
)
def test_an_emitter_holds_a_velocity_along_its_own_axes_and_from_its_own_motion(sim, keys, velocity):
    world = sim.create(**air(8, boundary="periodic"), emitters={"fan": {"box": {"size": [9] * 3}} | keys})
    world.update(emitters={"fan": {"position": [0, 0, 0.3]}}, over=0.1).step(3)
    assert world["smoke.velocity"][4, 4, 4] == pytest.approx(velocity, abs=1e-4)
