"""Holding, carrying and picking cloth."""

import numpy as np
import pytest
from fabrics import VACUUM, WEIGHTLESS, box_mesh, hanging, held, mean_of, sheet
from harness import refused


def test_pin_bears_the_weight_and_the_inertia(sim):
    world = sim.create(**hanging(9), **VACUUM).step(30)
    assert mean_of(world, "top.force", 30) == pytest.approx([0, -1.962, 0], abs=0.01)
    world.update(gravity=[0, 0, 0]).step(30).update(pins={"top": {"position": [0, 1, 0]}}, over=1)
    momentum = -mean_of(world, "top.force", 2)[1] * 2 / 60
    assert momentum == pytest.approx(
        0.2 * (world["c.positions"] - world.step()["c.positions"])[:, 1].mean() * -60, rel=0.1
    )


@pytest.mark.parametrize(
    "shape", [{"sphere": {"radius": 0.3}}, {"mesh": box_mesh([0.55, 0.1, 0.55])}], ids=["sphere", "mesh"]
)
def test_grasp_takes_nodes_where_they_are_and_lets_go(sim, shape):
    world = sim.create(cloths={"c": sheet(5)}, **VACUUM).step(30)
    caught = world["c.positions"][12]
    world.update(pins={"grasp": {"cloth": "c", "position": caught, **shape}}).step(30)
    assert world["c.positions"][12] == pytest.approx(caught)
    assert world.update(pins=None).step(30)["c.positions"][12, 1] < caught[1] - 1


def test_pin_that_catches_nothing_is_refused_unless_optional(sim):
    world = sim.create(cloths={"c": sheet(3)})
    miss = {"cloth": "c", "sphere": {"radius": 0.1}, "position": [0, 5, 0]}
    with refused("invalid", "pins.p", "catches no node"):
        world.update(pins={"p": miss})
    with refused("invalid", "pins.p.nodes", "no node 9"):
        world.update(pins={"p": held([9])})
    with refused("invalid", "pins.p.positions", "2 nodes"):
        world.update(pins={"p": held([0, 1], positions=[[0, 0, 0]])})
    assert world.update(pins={"p": miss | {"optional": True}}).step()["p.force"].tolist() == [0, 0, 0]


def test_pin_turns_with_its_parent_in_the_same_frame(sim):
    hand = {"sphere": {"radius": 0.01}, "position": [0, 3, 0]}
    world = sim.create(cloths={"c": sheet(4)}, colliders={"hand": hand}, pins={"p": held([3], parent="hand")})
    world.step(patch={"colliders": {"hand": {"rotation": [0, 30, 0], "position": [0, 3.1, 0]}}})
    assert world["c.positions"][3] == pytest.approx([np.sqrt(0.75), 0.1, -0.5], abs=1e-6)


def test_nodes_go_to_their_own_targets(sim):
    world = sim.create(cloths={"c": sheet(4)}, pins={"p": held([3, 0], positions=[[1, 0, 0], [0, 0, 0]])})
    world.update(pins={"p": {"positions": [[0.8, 0.2, 0], [0.2, 0, 0]]}}, over=0.5)
    assert world.step(15)["c.positions"][[3, 0]] == pytest.approx(
        np.array([[0.9, 0.1, 0], [0.1, 0, 0]]), abs=1e-6
    )


def test_older_pin_drives_a_shared_node_until_it_hands_over(sim):
    world = sim.create(cloths={"c": sheet(3)}, pins={"z": held([0])}).update(pins={"a": held([0])})
    world.step(patch={"pins": {"a": {"position": [0, 0.1, 0]}}})
    assert world["c.positions"][0, 1] == 0
    assert world.update(pins={"z": None}).step()["c.positions"][0, 1] == pytest.approx(0.1)


def test_teleport_carries_held_cloth_and_no_other(sim):
    scene = hanging(6)
    scene["cloths"]["other"] = sheet(3, (5, 0, 0))
    world = sim.create(**scene, **WEIGHTLESS)
    before, other = world["c.positions"], world["other.positions"]
    world.update(pins={"top": {"position": [20, 0, 0], "rotation": [0, 90, 0]}}, teleport=True).step(5)
    assert world["c.positions"] == pytest.approx(before[:, [2, 1, 0]] * [1, 1, -1] + [20, 0, 0], abs=1e-4)
    assert np.array_equal(world["other.positions"], other)


def test_teleported_collider_sweeps_nothing(sim):
    world = sim.create(
        **hanging(6),
        colliders={"ball": {"sphere": {"radius": 0.2}, "position": [0.5, 0.5, -1]}},
        **WEIGHTLESS,
    )
    world.update(colliders={"ball": {"position": [0.5, 0.5, 1]}}, teleport=True).step(2)
    assert np.abs(world["c.positions"][:, 2]).max() == 0


def test_cloth_added_later_leaves_the_first_as_it_was(sim):
    steady, changed = sim.create("steady", **hanging(6)), sim.create("changed", **hanging(6))
    changed.step(5).update(cloths={"a": sheet(5, (9, 0, 0))}).step(5).update(cloths={"a": None})
    assert np.array_equal(changed.step(5)["c.positions"], steady.step(15)["c.positions"])


def test_ray_picks_the_nearest_cloth(sim):
    world = sim.create(cloths={"far": sheet(3), "near": sheet(3, (0, 1, 0))})
    pick = world.call("raycast", origin=[0.55, 3, 0.4], direction=[0, -7, 0])
    assert (pick["cloth"], pick["vertex"], pick["distance"]) == ("near", 4, pytest.approx(2))
    corners = world["near.positions"][world["near.triangles"][pick["triangle"]]]
    assert pick["weights"] @ corners == pytest.approx(pick["point"]) == [0.55, 1, 0.4]
    assert world.call("raycast", origin=[0.55, 3, 0.4], direction=[0, 1, 0]) is None
    with refused("invalid", "direction"):
        world.call("raycast", origin=[0, 0, 0], direction=[0, 0, 0])
