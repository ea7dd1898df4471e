"""Grids with finer smoke than air, grids that follow something, and smoke with a rate of its own."""

import numpy as np
import pytest
from flows import EVERYWHERE, air, ball, centres, imbalance, ledger, plume, smoke_in
from harness import refused
from keeping import assert_same, busy_scene, restore, save

TEAL = [0, 0.5, 0.5]


def centroid(world):
    return np.average(centres(world).reshape(-1, 3), axis=0, weights=world["smoke.density"].ravel())


def coarsened(density, factor):
    z, y, x = (n // factor for n in density.shape)
    return density.reshape(z, factor, y, factor, x, factor).mean(axis=(1, 3, 5))


def blown_round(sim, detail):
    """A ball of smoke, before and after it has gone once through a periodic grid on the diagonal."""
    faces = dict.fromkeys(["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"], "periodic")
    world = sim.create(f"w{detail}", **air(12, boundary=faces, detail=detail))
    world.step(2, patch={"emitters": {"fan": EVERYWHERE | {"velocity": [1, -1, 1]}}})
    world.step(patch={"emitters": {"puff": ball(0.25, [0.5] * 3, density=60)}}).update(
        emitters={"puff": None}
    )
    before = world["smoke.density"]
    return before, world.step(60)["smoke.density"]


def test_each_level_of_detail_blurs_less(sim):
    errors = []
    for detail in (1, 2, 4):
        before, after = blown_round(sim, detail)
        assert after.shape == (12 * detail,) * 3 and after.min() >= 0 and after.max() <= 1.001 * before.max()
        assert after.sum(dtype=float) == pytest.approx(before.sum(dtype=float), rel=1e-5)
        errors.append(np.abs(coarsened(after - before, detail)).sum())
    assert errors[1] < 0.6 * errors[0] and errors[2] < 0.6 * errors[1]


@pytest.mark.parametrize("detail", [2, 4])
def test_an_even_haze_stays_even_in_swirling_air_and_round_a_tool(sim, detail):
    scene = air(16, detail=detail, buoyancy=2, vorticity=2)
    world = sim.create(
        **scene,
        emitters={"haze": EVERYWHERE | {"density": 60}},
        colliders={"rock": ball(0.15, [0.4, 0.6, 0.5]), "tool": ball(0.12, [0.2, 0.3, 0.3])},
    ).step()
    world.update(emitters={"haze": None, "fire": ball(0.1, [0.5, 0.15, 0.5], temperature=1)})
    world.update(colliders={"tool": {"position": [0.8, 0.3, 0.3]}}, over=1).step(60)
    density = world["smoke.density"]
    assert np.abs(density[density > 0] - 1).max() < 0.02 and imbalance(world) < 1e-4


@pytest.mark.parametrize("detail", [2, 4])
def test_fine_smoke_keeps_its_ledger_its_colour_and_its_side_of_a_plate(sim, detail):
    emitters = {
        "fire": ball(0.12, [0.25, 0.6, 0.5], density=20, temperature=90, color=TEAL),
        "drain": ball(0.08, [0.3, 0.5, 0.5], suction=0.01),
    }
    colliders = {
        "plate": {"box": {"size": [0.001, 9, 9]}, "position": [0.5, 0, 0]},
        "tool": ball(0.1, [0.2, 0.6, 0.1]),
    }
    scene = air(14, detail=detail, decay=0.5, diffusion=1e-4, boundary="outflow")
    world = sim.create(
        **scene | {"publish": ["smoke.color", "smoke.velocity"]}, emitters=emitters, colliders=colliders
    )
    world.update(colliders={"tool": {"position": [0.2, 0.6, 0.9]}}, over=1).step(70)
    density, book = world["smoke.density"], ledger(world)
    assert (
        min(book["vented"], book["sucked"], book["decayed"]) > 0.01 * book["emitted"]
        and imbalance(world) < 1e-4
    )
    assert not density[..., 7 * detail :].any() and world["smoke.velocity"].shape == (14, 14, 14, 3)
    assert np.abs(world["smoke.color"][density > 1e-2] - TEAL).max() < 5e-3
    assert_same(restore(sim, save(world), name="twin").step(5), world.step(5))


def test_diffusion_smooths_the_fine_cells_too(sim):
    world = sim.create(**plume(12, detail=2)).step(40).update(emitters=None, smoke={"diffusion": 10}).step(10)
    assert np.ptp(world["smoke.density"]) < 1e-3 * world["smoke.density"].mean()


@pytest.mark.parametrize(
    "smoke, key, words",
    [
        ({"detail": 3}, "smoke.detail", "1, 2 or 4"),
        ({"rate": 25}, "smoke.rate", "such as 30"),
        ({"rate": 120}, "smoke.rate", "such as 60"),
        ({"follow": "fyre"}, "smoke.follow", 'did you mean "fire"'),
    ],
)
def test_a_bad_setting_is_named(sim, smoke, key, words):
    with refused("invalid", key, words):
        sim.create(**plume(8, **smoke))


def test_fine_cells_count_against_the_limit(sim):
    with refused("limit", "smoke.detail"):
        sim.create(**air(256, detail=4))


def test_what_a_grid_follows_cannot_be_removed_alone(sim):
    world = sim.create(**plume(8, follow="fire"))
    with refused("invalid", "smoke.follow", "the patch removes"):
        world.update(emitters=None)


def carried_torch(sim, name, cells, **keys):
    """It passes over a ball and along a wall that is thinner than a cell."""
    colliders = {
        "hand": {"pivot": True, "position": [0.5, 0.3, 0.4]},
        "rock": ball(0.1, [1.2, 0.1, 0.4]),
        "wall": {"box": {"size": [9, 9, 0.001]}, "position": [0, 0, 0.55]},
    }
    torch = {"sphere": {"radius": 0.08}, "parent": "hand", "density": 5}
    world = sim.create(
        name, **air(cells, 0.05, boundary="outflow", **keys), colliders=colliders, emitters={"torch": torch}
    )
    return world.update(colliders={"hand": {"position": [1.5, 0.3, 0.4]}}, over=1)


@pytest.mark.parametrize("detail", [1, 2])
def test_a_following_grid_holds_what_a_long_one_would(sim, detail):
    short = carried_torch(sim, "short", [20, 12, 16], follow="hand", detail=detail).step(60)
    long = carried_torch(sim, "long", [40, 12, 16], detail=detail).step(60)
    assert short["smoke.placement"][:3] == pytest.approx([1, 0, 0], abs=1e-6)
    assert short["smoke.density"] == pytest.approx(long["smoke.density"][..., 20 * detail :], abs=1e-3)
    assert ledger(short)["vented"] > 0.4 * ledger(short)["emitted"] and imbalance(short) < 1e-5


@pytest.mark.parametrize("boundary", ["outflow", "free_slip", "periodic"])
def test_a_following_grid_keeps_its_ledger_and_survives_a_snapshot(sim, boundary):
    scene = busy_scene()
    scene["smoke"] |= {"follow": "puff", "detail": 2, "boundary": boundary}
    scene["emitters"] = {"puff": ball(0.08, [0.3, 0.15, 0.3], density=9, temperature=40, color=TEAL)}
    world = sim.create(**scene | {"timeline": []}).update(
        emitters={"puff": {"position": [0.5, 0.3, 0.1]}}, over=0.4
    )
    twin = restore(sim, save(world.step(11)), name="twin")
    assert_same(twin.step(13), world.step(13))
    assert imbalance(world) < 1e-4


def test_smoke_does_not_cross_a_moving_wall_as_the_grid_moves(sim):
    colliders = {"jar": {"sphere": {"radius": 0.3}, "inside": True, "position": [0.5] * 3}}
    world = sim.create(
        **air(16, follow="jar"), colliders=colliders, emitters={"haze": EVERYWHERE | {"density": 60}}
    )
    held = smoke_in(world.step().update(emitters=None))
    world.update(colliders={"jar": {"position": [3, 1, 0]}}, over=1).step(60)
    assert smoke_in(world) == pytest.approx(held, rel=1e-4) and centroid(world) == pytest.approx(
        [3, 1, 0], abs=0.03
    )


def test_a_grid_goes_to_a_distant_target_and_stays_where_it_is_let_go(sim):
    world = sim.create(
        **air(8, follow="torch"), emitters={"torch": ball(0.2, [100, 0, 0], density=60)}
    ).step()
    assert world["smoke.placement"][:3] == pytest.approx([99.5, -0.5, -0.5]) and smoke_in(world) > 0
    world.update(smoke={"follow": None}, emitters={"torch": {"position": [0, 0, 0]}}).step()
    assert restore(sim, save(world), name="twin").step()["smoke.placement"][0] == 99.5


def stirred(sim, name, world_rate, **keys):
    world = sim.create(
        name, **plume(16, **keys), rate=world_rate, colliders={"tool": ball(0.12, [0.2, 0.4, 0.5])}
    )
    return world.update(colliders={"tool": {"position": [0.8, 0.4, 0.5]}}, over=1).step(world_rate)


def test_smoke_with_its_own_rate_is_the_smoke_of_a_world_at_that_rate(sim):
    slow, fast = stirred(sim, "slow", 60), stirred(sim, "fast", 480, rate=60)
    assert np.abs(fast["smoke.density"] - slow["smoke.density"]).sum() < 1e-3 * slow["smoke.density"].sum()
    held = fast["smoke.density"]
    assert np.array_equal(fast.step(7)["smoke.density"], held) and not np.array_equal(
        fast.step()["smoke.density"], held
    )


def test_a_snapshot_between_two_steps_of_the_smoke_goes_on_alike(sim):
    scene = busy_scene()
    scene["smoke"]["rate"] = scene.get("rate", 60) / 4
    world = sim.create(**scene)
    for _ in range(8):
        twin = restore(sim, save(world), name="twin", replace=True)
        assert_same(twin.step(7), world.step(7))
    assert imbalance(world) < 1e-4


def test_a_sheet_that_is_lifted_at_a_higher_rate_keeps_the_smoke_above_it(sim):
    grid = {"nodes": [9, 9], "origin": [-0.5, 0.2, -0.5], "u": [2, 0, 0], "v": [0, 0, 2]}
    scene = air(12, boundary={"y_min": "outflow", "y_max": "outflow"}, rate=20) | {"rate": 240}
    world = sim.create(
        **scene,
        cloths={"sheet": {"grid": grid}},
        pins={"all": EVERYWHERE | {"cloth": "sheet"}},
        emitters={"puff": ball(0.15, [0.5, 0.4, 0.5], density=60)},
    )
    world.step(12).update(emitters=None).update(pins={"all": {"position": [0, 0.4, 0]}}, over=0.2).step(48)
    assert (
        smoke_in(world, centres(world)[..., 1] < 0.6) == 0 and smoke_in(world) > 0 and imbalance(world) < 1e-4
    )


def fuel_kept(world):
    fuel = world.info()["smoke"]["fuel"]
    return fuel["present"] / fuel["emitted"]


def test_moving_walls_neither_make_nor_lose_fuel(sim):
    stick = {"capsule": {"radius": 0.08, "length": 0.4}, "position": [0.2, 0.4, 0.5]}
    head = ball(0.15, [0, 0.25, 0], parent="stick", fuel=0.3)
    world = sim.create(**air(16), colliders={"stick": stick}, emitters={"head": head})
    world.step(40, patch={"colliders": {"stick": {"position": [0.8, 0.4, 0.5]}}}, over=0.6)
    assert fuel_kept(world) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("manner", [{"teleport": True}, {"over": 0.1}])
@pytest.mark.parametrize("distance", [0.5, 5])
def test_a_cavity_that_the_grid_follows_keeps_its_smoke(sim, manner, distance):
    cavity = {"sphere": {"radius": 0.4}, "inside": True, "position": [0.5] * 3}
    source = ball(0.3, [0.5] * 3, density=60, fuel=1)
    world = sim.create(**air(16, follow="cavity"), colliders={"cavity": cavity}, emitters={"source": source})
    world.step(2).update(emitters=None)
    world.step(8, patch={"colliders": {"cavity": {"position": [0.5 + distance, 0.5, 0.5]}}}, **manner)
    assert smoke_in(world) == pytest.approx(ledger(world)["emitted"], rel=1e-5)
    assert fuel_kept(world) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("detail", [1, 2])
def test_two_colours_mix_into_no_third(sim, detail):
    jets = {
        name: ball(0.1, [x, 0.3, z], density=20, velocity=[2 - 4 * x, 0.5, 0], color=color)
        for name, x, z, color in [("red", 0.2, 0.45, [1, 0.1, 0.1]), ("blue", 0.8, 0.55, [0.1, 0.1, 1])]
    }
    world = sim.create(
        **air(16, detail=detail, vorticity=2) | {"publish": ["smoke.color"]}, emitters=jets
    ).step(60)
    density, (red, green, blue) = world["smoke.density"], np.moveaxis(world["smoke.color"], -1, 0)
    is_seen = density > 1e-3 * density.max()
    assert np.abs(red - blue)[is_seen].min() < 0.1  # they have met
    assert np.abs(red + blue - 1.1)[is_seen].max() < 0.01 and np.abs(green - 0.1)[is_seen].max() < 0.01


@pytest.mark.parametrize("start", [2, 10])
def test_a_burst_between_the_smokes_steps_gives_its_own_amount(sim, start):
    world = sim.create(rate=1000, **air(8, rate=62.5), emitters={"tip": EVERYWHERE}).step(start)
    world.step(4, patch={"emitters": {"tip": {"density": 100}}})
    copy = restore(sim, save(world), name="copy")
    for each in world, copy:
        each.step(6).step(32, patch={"emitters": {"tip": {"density": 0}}})
    assert smoke_in(world) == pytest.approx(100 * 0.01, rel=1e-5)
    assert_same(copy, world)


def test_fine_smoke_decays_as_fast_as_its_pattern_fades(sim):
    scene = air(8, detail=2, diffusion=1e-3, decay=1e-3 * (8 * np.pi) ** 2)
    world = sim.create(**scene, emitters={"haze": EVERYWHERE | {"density": 60}}).step()
    world.step(30, patch={"emitters": None})
    assert smoke_in(world) == pytest.approx(ledger(world)["present"], rel=1e-5)


def test_a_spark_between_the_smokes_steps_is_as_hot_as_it_is_given(sim):
    world = sim.create(rate=1000, **air(8, rate=62.5), emitters={"spark": EVERYWHERE}).step(4)
    world.step(4, patch={"emitters": {"spark": {"temperature": 400}}})
    world.step(8, patch={"emitters": {"spark": {"temperature": None}}})
    assert world["smoke.temperature"].mean() == pytest.approx(400, rel=1e-3)


def test_new_cloth_in_a_grid_that_has_moved_is_out_of_the_wind(sim):
    world = sim.create(**air(8, follow="torch"), emitters={"torch": ball(0.1, [0.5] * 3)})
    world.step(patch={"emitters": {"torch": {"position": [5.5, 0.5, 0.5]}}}, teleport=True)
    flag = {"grid": {"nodes": [4, 4], "origin": [5.3, 0.3, 0.5], "u": [0.3, 0, 0], "v": [0, 0.3, 0]}}
    world.step(patch={"gravity": [0, 0, 0], "air": {"wind": [0, 0, 10]}, "cloths": {"flag": flag}})
    assert world["flag.positions"][:, 2] == pytest.approx(0.5, abs=1e-5)
