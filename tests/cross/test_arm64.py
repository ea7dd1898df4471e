"""The ARM64 daemon computes the same bits as this one. `make cross-check` builds it, and names its folder."""

import os
from pathlib import Path

import pytest
from gpu.rig import SCENES, load_scene, steps_of
from keeping import assert_same, busy_scene, restore, save

CROSS = os.environ.get("SIMD_ARM64")
pytestmark = pytest.mark.skipif(not CROSS, reason="it takes make cross-check")


@pytest.fixture
def arm(launch, folder):
    program = folder / "simd-arm64"
    program.write_text('#!/bin/sh\nexec qemu-aarch64 -L "$SIMD_ARM64/sysroot" "$SIMD_ARM64/bin/simd" "$@"\n')
    program.chmod(0o700)
    assert Path(CROSS, "bin/simd").read_bytes()[18] == 183  # ELF's number for the machine
    return launch("--threads", 2, program=program)


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.stem)
def test_every_kernels_scene_gives_the_same_bits(sim, arm, scene):
    assert_same(*(daemon.create(**load_scene(scene.stem)).step(steps_of(scene)) for daemon in (sim, arm)))


def test_a_snapshot_goes_on_across_the_two(sim, arm):
    world = sim.create(**busy_scene()).step(10)
    abroad = restore(arm, save(world)).step(25)
    assert_same(restore(sim, save(abroad), name="back").step(5), world.step(30))
