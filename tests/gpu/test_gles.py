"""The GLES backend, held to ES 3.0. Without a GPU, Mesa's llvmpipe runs it."""

import numpy as np
import pytest
from harness import refused

SOFT = {"stretch": [6, 4], "shear": 2, "damping": 0.002, "substeps": 12, "self_collision": False}


@pytest.fixture
def sim(launch):
    return launch(MESA_GLES_VERSION_OVERRIDE="3.0")


def flag(solver="rk4", nodes=(13, 9), **cloth):
    return {
        "cloths": {"flag": {"grid": {"nodes": nodes}, "solver": solver, **SOFT, **cloth}},
        "pins": {"pole": {"cloth": "flag", "nodes": list(range(nodes[0]))}},
        "air": {"wind": [1, 2, 0.5]},
    }


@pytest.mark.parametrize("solver", ["semi_euler", "midpoint", "rk4"])
def test_shaders_agree_with_the_kernels_in_wind_on_a_moving_pin(sim, solver):
    cpu, gles = (sim.create(backend, backend=backend, **flag(solver)) for backend in ("cpu", "gles"))
    start = cpu["flag.positions"]
    for world in (cpu, gles):
        world.update(
            {"pins": {"pole": {"position": [0, 0.1, 0]}}, "cloths": {"flag": {"shear": 1}}}, over=0.1
        )
        world.step(12)
    assert gles.info()["backend"] == "gles"
    assert np.abs(cpu["flag.positions"] - start).max() > 0.05
    assert np.abs(cpu["flag.positions"] - gles["flag.positions"]).max() < 1e-5
    assert gles["pole.force"] == pytest.approx(cpu["pole.force"], rel=1e-3, abs=1e-4)


def test_tables_wrap_into_rows_and_worlds_run_side_by_side(sim):
    scene = flag(nodes=(131, 129), stretch=0.5, shear=0.2, bend=0, substeps=1) | {"rate": 2000}
    worlds = [
        sim.create(f"w{k}", backend=backend, **scene) for k, backend in enumerate(["cpu", "gles", "gles"])
    ]
    for request in [sim.connection.send("world.step", world=world.name, steps=3) for world in worlds]:
        sim.connection.result(request)
    for world in worlds[1:]:
        assert world["pole.force"] == pytest.approx(worlds[0]["pole.force"], rel=1e-3, abs=1e-6)
        assert np.abs(world["flag.positions"] - worlds[0]["flag.positions"]).max() < 2e-7


def test_what_gles_lacks_is_refused_by_key(sim):
    floor = {"colliders": {"floor": {"plane": {"normal": [0, 1, 0]}, "position": [0, -5, 0]}}}
    for scene, key in [
        (flag("xpbd"), "cloths.flag.solver"),
        (flag(self_collision=True), "cloths.flag.self_collision"),
        (flag() | floor, "colliders.floor"),
        ({"smoke": {"cells": [4, 4, 4], "cell_size": 0.1}}, "smoke"),
        (flag() | {"device": 15}, "device"),
    ]:
        with refused("unavailable", key):
            sim.create(backend="gles", **scene)
    world = sim.create(backend="gles", **flag())
    with refused("unavailable", "cloths.more"):
        world.update(cloths={"more": flag()["cloths"]["flag"]})
    assert list(world.step().scene()["cloths"]) == ["flag"]


def test_the_daemon_serves_where_egl_has_no_driver(launch):
    sim = launch(__EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent")
    assert not sim.call("server.info")["backends"]["gles"]["available"]
    with refused("unavailable", "backend"):
        sim.create(backend="gles", **flag())
    assert sim.create(backend="auto", **flag()).step().info()["backend"] == "cpu"
