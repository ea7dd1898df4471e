"""Depth and labels, against the shapes that they show."""

import numpy as np
import pytest
from harness import refused
from keeping import assert_same, restore, save
from simd_client import point_cloud

EYE = {"position": [0.3, 0.8, 1.2], "rotation": [-30, 15, 0], "size": [75, 50]}
SQUARE = {
    "positions": [[-0.2, 0, -0.2], [0.2, 0, -0.2], [0.2, 0, 0.2], [-0.2, 0, 0.2]],
    "triangles": [[0, 1, 2], [0, 2, 3]],
}

# Each shape about the origin, and a point's distance from its surface.
SHAPES = {
    "sphere": ({"sphere": {"radius": 0.3}}, lambda p: np.linalg.norm(p, axis=1) - 0.3),
    "cavity": ({"sphere": {"radius": 3}, "inside": True}, lambda p: np.linalg.norm(p, axis=1) - 3),
    "box": ({"box": {"size": [0.4, 0.6, 0.2]}}, lambda p: (np.abs(p) - [0.2, 0.3, 0.1]).max(axis=1)),
    "capsule": (
        {"capsule": {"radius": 0.15, "length": 0.4}},
        lambda p: np.linalg.norm(p - np.clip(p, [0, -0.2, 0], [0, 0.2, 0]), axis=1) - 0.15,
    ),
    "plane": ({"plane": {"normal": [0, 1, 0]}}, lambda p: p[:, 1] / (1 + np.linalg.norm(p, axis=1))),
    "mesh": ({"mesh": SQUARE}, lambda p: (np.abs(p) - [0.2, 0, 0.2]).max(axis=1)),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_a_point_cloud_lies_on_the_shape_that_is_seen(sim, kind):
    shape, distance = SHAPES[kind]
    world = sim.create(colliders={"thing": shape}, cameras={"eye": EYE}).step()
    points, labels = point_cloud(world.frame(), "eye"), world["eye.labels"]
    assert set(np.unique(labels)) - {0} == {world.info()["labels"]["thing"]} and np.count_nonzero(labels) > 50
    assert np.abs(distance(points[labels > 0])).max() < 1e-4 and np.isnan(points[labels == 0]).all()


def test_a_wrist_camera_moves_with_its_parent_and_sees_the_nearest_cloth(sim):
    sheet = {"nodes": [9, 9], "origin": [-2, 0, -2], "u": [4, 0, 0], "v": [0, 0, 4]}
    world = sim.create(
        gravity=[0, 0, 0],
        cloths={"low": {"grid": sheet}, "high": {"grid": sheet, "position": [0, 0.2, 0]}},
        colliders={"wrist": {"pivot": True, "position": [0, 1, 0]}},
        cameras={
            "eye": {"parent": "wrist", "position": [0, -0.1, 0], "rotation": [-90, 0, 0], "size": [33, 17]}
        },
    ).step()
    assert world["eye.depth"] == pytest.approx(np.full((17, 33), 0.7), abs=1e-5)
    assert (world["eye.labels"] == world.info()["labels"]["high"]).all()  # with no gap at any edge
    world.step(patch={"colliders": {"wrist": {"position": [0, 0.25, 0]}}})
    assert world["eye.depth"] == pytest.approx(np.full((17, 33), 0.15), abs=1e-5)
    assert_same(restore(sim, save(world), name="copy"), world)


def test_cloth_that_passes_behind_the_camera_is_still_seen(sim):
    floor = {"grid": {"nodes": [2, 2], "origin": [-5, 0, -5], "u": [10, 0, 0], "v": [0, 0, 10]}}
    world = sim.create(gravity=[0, 0, 0], cloths={"c": floor}, cameras={"eye": EYE}).step()
    assert np.abs(point_cloud(world.frame(), "eye")[25:, :, 1]).max() < 1e-4


def test_too_many_pixels_are_refused(sim):
    with refused("limit", "cameras", "pixels in all"):
        sim.create(cameras=dict.fromkeys("ab", {"size": [4096, 4096]}))
