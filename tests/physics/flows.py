"""Smoke scenes with known answers, shared by the tests and by plot_smoke.py."""

from pathlib import Path

import numpy as np

EVERYWHERE = {"box": {"size": [99, 99, 99]}}
ALL_FIELDS = ["smoke.temperature", "smoke.velocity"]


def air(cells, size=None, **keys):
    """A grid from the origin, one metre along x unless a cell size is given, with every field published."""
    cells = [cells] * 3 if isinstance(cells, int) else list(cells)
    return {"smoke": {"cells": cells, "cell_size": size or 1 / cells[0], **keys}, "publish": ALL_FIELDS}


def ball(radius, position, **keys):
    return {"sphere": {"radius": radius}, "position": list(position), **keys}


def plume(cells, **keys):
    fire = ball(0.1, [0.5, 0.15, 0.5], density=5, temperature=1)
    return air(cells, **{"buoyancy": 2, "vorticity": 2} | keys) | {"emitters": {"fire": fire}}


def centres(world):
    """The cells' centres, as [nz, ny, nx, 3]."""
    *origin, size = world["smoke.placement"]
    z, y, x = np.indices(world["smoke.density"].shape)
    return (np.stack([x, y, z], axis=-1) + 0.5) * size + origin


def smoke_in(world, where=...):
    """Density times volume."""
    return world["smoke.density"][where].sum(dtype=float) * float(world["smoke.placement"][3]) ** 3


def ledger(world):
    return world.info()["smoke"]["ledger"]


def imbalance(world):
    """What the ledger and the published density leave unexplained, over what was emitted."""
    book = ledger(world)
    return (
        abs(book["vented"] + book["sucked"] + book["decayed"] + smoke_in(world) - book["emitted"])
        / book["emitted"]
    )


def cavity(sim, reynolds, cells, seconds):
    """For u and then v: our centre line and Ghia's, each as (places, velocities)."""
    walls = dict.fromkeys(["x_min", "x_max", "y_min"], "no_slip") | {
        "y_max": {"type": "no_slip", "velocity": [1, 0, 0]}
    }
    world = sim.create(
        f"cavity{reynolds}", rate=2 * cells, **air([cells, cells, 1], viscosity=1 / reynolds, boundary=walls)
    )
    velocity = world.step(2 * cells * seconds)["smoke.velocity"][0]
    middle, places = slice(cells // 2 - 1, cells // 2 + 1), np.r_[0, (np.arange(cells) + 0.5) / cells, 1]
    u, v = np.r_[0, velocity[:, middle, 0].mean(axis=1), 1], np.r_[0, velocity[middle, :, 1].mean(axis=0), 0]
    table, column = np.loadtxt(Path(__file__).with_name("ghia_cavity.txt")).T, 1 + [100, 1000].index(reynolds)
    return [((places, u), (table[0], table[column])), ((places, v), (table[3], table[3 + column]))]


def cavity_error(lines):
    return max(np.abs(np.interp(known[0], *ours) - known[1]).max() for ours, known in lines)


def taylor_green(sim, cells, viscosity, speed=0.25, seconds=2):
    """Times, and the vortex's amplitude at each: measured, and exp(-2·ν·k²·t)."""
    wave, size = 2 * np.pi, 1 / cells
    # Emitters act in the order of their names, so each cell has the last word on its low faces.
    stirrers = {
        f"{j:03}-{i:03}": {
            "box": {"size": [size * 1.01] * 3},
            "position": [(i + 0.5) * size, (j + 0.5) * size, size / 2],
            "velocity": [
                speed * np.sin(wave * i * size) * np.cos(wave * (j + 0.5) * size),
                -speed * np.cos(wave * (i + 0.5) * size) * np.sin(wave * j * size),
                0,
            ],
        }
        for j in range(cells)
        for i in range(cells)
    }
    scene = air([cells, cells, 1], viscosity=viscosity, boundary="periodic")
    world = (
        sim.create(f"vortex{cells}", rate=4 * cells, emitters=stirrers, **scene).step().update(emitters=None)
    )
    times = np.arange(4 * seconds + 1) / 4
    sizes = [np.linalg.norm((world.step(cells) if time else world)["smoke.velocity"]) for time in times]
    return times, np.array(sizes) / sizes[0], np.exp(-2 * viscosity * wave**2 * times)


def fast_jet(sim):
    """A hot jet of 1 m/s on 2 mm cells in a closed box, whose smoke stops after 20 steps."""
    jet = ball(0.008, [0.016, 0.03, 0.034], velocity=[1, 0, 0], temperature=50, density=30)
    stop = {"step": 20, "patch": {"emitters": {"jet": {"density": 0}}}}
    return sim.create("jet", **air(32, 0.002), emitters={"jet": jet}, timeline=[stop])


def cube_mesh(side):
    """A closed cube, with vertices of its own for each face, as files often have it."""
    corners = np.array([[1, -1, -1], [1, 1, -1], [1, 1, 1], [1, -1, 1]]) * side / 2
    quads = [np.roll(corners * [sign, sign, 1], axis, axis=1) for axis in range(3) for sign in (1, -1)]
    triangles = [[4 * quad, 4 * quad + k, 4 * quad + k + 1] for quad in range(6) for k in (1, 2)]
    return {"mesh": {"positions": np.concatenate(quads), "triangles": triangles}}


def sheet_mesh(side, nodes=2):
    """An open square in the plane y = 0."""
    line = np.linspace(-side / 2, side / 2, nodes)
    corners = [j * nodes + i for j in range(nodes - 1) for i in range(nodes - 1)]
    triangles = [[k, k + step, k + nodes + 1] for k in corners for step in (1, nodes)]
    return {"mesh": {"positions": np.array([[x, 0, z] for z in line for x in line]), "triangles": triangles}}


def move(seconds, at=0, **colliders):
    """A timeline entry."""
    return {"at": at, "over": seconds, "patch": {"colliders": colliders}}


def warnings(world):
    """The smoke's own."""
    return [text for text in world.info()["warnings"] if text.startswith("smoke:")]


def sheet(nodes, origin, u, v, held=(), **fabric):
    """The keys of a scene with a cloth named "sheet", whose listed nodes the pin "hold" holds."""
    cloth = {
        "grid": {"nodes": [nodes] * 2, "origin": origin, "u": u, "v": v},
        "self_collision": False,
        **fabric,
    }
    return {
        "cloths": {"sheet": cloth},
        "pins": {"hold": {"cloth": "sheet", "nodes": list(held)}} if len(held) else {},
    }


def plate_drag(sim, nodes=12):
    """The drag coefficient of a square plate, 8 cells wide, across a wind: the mean of its second second."""
    plate = sheet(nodes, [0.75, 1.25, 0.7], [0.5, 0, 0], [0, -0.5, 0], held=range(nodes**2))
    scene = air(32, 1 / 16, boundary="outflow") | plate | {"air": {"wind": [0, 0, 3]}}
    world = sim.create(f"plate{nodes}", **scene).step(60)
    return np.mean([world.step(6)["hold.force"][2] for _ in range(10)]) / (0.5 * 1.2 * 3**2 * 0.25)
