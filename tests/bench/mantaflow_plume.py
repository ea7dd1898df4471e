"""The closed plume of cases_smoke.py in Mantaflow. It runs inside Blender, with SIDE STEPS FOLDER after `--`.

It leaves FOLDER/result.json: each step's seconds, and the smoke's height at the end.
"""

import ctypes
import importlib
import json
import os
import sys
import time
from pathlib import Path

import bpy
import numpy as np

STEP_S, BUOYANCY, VORTICITY, TOLERANCE = 1 / 60, 2, 2, 1e-3
INNER = np.s_[1:-1, 1:-1, 1:-1]  # Mantaflow's walls take a layer of cells


def load_mantaflow(folder):
    """Blender makes the module when it first evaluates a fluid domain."""
    modifier = bpy.data.objects["Cube"].modifiers.new("domain", "FLUID")
    modifier.fluid_type = "DOMAIN"
    for key, value in {"cache_directory": folder, "cache_type": "REPLAY", "resolution_max": 6}.items():
        setattr(modifier.domain_settings, key, value)
    bpy.context.scene.frame_set(1)
    bpy.context.evaluated_depsgraph_get()
    return importlib.import_module("manta")


class Plume:
    """Lengths are in cells. MacCormack advection, and CG under a multigrid that is built only once."""

    def __init__(self, side):
        self.side = side
        self.solver = manta.Solver(name="box", dim=3, gridSize=manta.vec3(*[side + 2] * 3))
        self.solver.timestep = STEP_S
        kinds = (manta.FlagGrid, manta.MACGrid, manta.RealGrid, manta.RealGrid, manta.RealGrid)
        flags, velocity, self.smoke, self.heat, self.pressure = map(self.solver.create, kinds)
        flags.initDomain()
        flags.fillGrid()
        self.air = {"flags": flags, "vel": velocity}
        centre = manta.vec3(*(1 + side * share for share in (0.5, 0.15, 0.5)))
        self.fire = self.solver.create(manta.Sphere, center=centre, radius=side / 10)

    def array(self, grid, *components):
        floats = ctypes.cast(int(grid.getDataPointer(), 16), ctypes.POINTER(ctypes.c_float))
        return np.ctypeslib.as_array(floats, (self.side + 2,) * 3 + components)

    def push(self):
        self.fire.applyToGrid(grid=self.smoke, value=1.0)
        self.fire.applyToGrid(grid=self.heat, value=1.0)
        for carried in (self.smoke, self.heat, self.air["vel"]):
            manta.advectSemiLagrange(**self.air, grid=carried, order=2, clampMode=2)
        manta.vorticityConfinement(**self.air, strength=VORTICITY * STEP_S)
        down = manta.vec3(0, -BUOYANCY * self.side, 0)
        manta.addBuoyancy(**self.air, density=self.heat, gravity=down, scale=False)
        manta.setWallBcs(**self.air)

    def divergence(self):
        faces = self.array(self.air["vel"], 3)
        outflow = sum(np.roll(faces[..., axis], -1, 2 - axis) - faces[..., axis] for axis in range(3))
        return float(np.abs(outflow[INNER]).max())

    def project(self, accuracy):
        options = {"cgAccuracy": accuracy, "preconditioner": 3, "zeroPressureFixing": True}
        manta.solvePressure(**self.air, pressure=self.pressure, **options)
        self.solver.step()

    def step(self):
        """Mantaflow's tolerance is absolute. The time to make it relative, as ours is, does not count."""
        return seconds_for(self.push) + seconds_for(self.project, TOLERANCE * self.divergence())

    def height(self):
        by_height = self.array(self.smoke)[INNER].sum(axis=(0, 2), dtype=float)
        return np.average(np.arange(self.side) + 0.5, weights=by_height) / self.side


def seconds_for(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


side, steps, folder = sys.argv[sys.argv.index("--") + 1 :]
manta = load_mantaflow(folder)
manta.setDebugLevel(0)
plume = Plume(int(side))
seconds = [plume.step() for _ in range(int(steps))]
Path(folder, "result.json").write_text(json.dumps({"seconds": seconds, "height": plume.height()}))
os._exit(0)  # Mantaflow aborts if Python frees the solver before its grids
