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


def energy(world):
    """Twice the kinetic energy of each cell, for unit density."""
    return (world["smoke.velocity"].astype(float) ** 2).sum(axis=-1)


def ring(sim, rate, size=0.025):
    """A vortex ring from 0.3 to 2 s: times, the share of its energy that it keeps, and its height."""
    piston = {"box": {"size": [0.2, 0.05, 0.2]}, "position": [0.4, 0.15, 0.4], "velocity": [0, 2, 0]}
    scene = air([round(metres / size) for metres in (0.8, 2.4, 0.8)], size, boundary="outflow")
    world = sim.create(f"ring{rate}-{round(1 / size)}", rate=rate, **scene, emitters={"piston": piston})
    world.step(rate // 5).update(emitters=None)
    layers = np.array([energy(world.step(rate // 10)).sum(axis=(0, 2)) for _ in range(18)])
    totals = layers.sum(axis=1)
    return (
        np.arange(3, 21) / 10,
        totals / totals[0],
        layers @ (np.arange(layers.shape[1]) + 0.5) * size / totals,
    )


def jet_reach(sim, rate, **keys):
    """How far 95% of the smoke of a 2 m/s jet on 2.5 mm cells has got from the nozzle after 0.1 s."""
    nozzle = ball(0.005, [0.015, 0.03, 0.03], density=5, velocity=[2, 0, 0])
    scene = air([64, 24, 24], 0.0025, boundary="outflow")
    world = sim.create(f"reach{rate}", rate=rate, **scene, emitters={"nozzle": nozzle}, **keys)
    along = world.step(rate // 10)["smoke.density"].sum(axis=(0, 1))
    return np.interp(0.95, np.cumsum(along) / along.sum(), np.arange(1, 65) * 0.0025) - 0.015


def strouhal(sim, cells, reynolds=100):
    """The shedding frequency of a cylinder so many cells wide, in a stream 16 of its diameters wide."""
    stream = {"x_min": {"type": "inflow", "velocity": [1, 0, 0]}, "x_max": "outflow"}
    scene = air([24 * cells, 16 * cells, 1], 1 / cells, viscosity=1 / reynolds, boundary=stream)
    cylinder = {"capsule": {"radius": 0.5, "length": 9}, "position": [8, 8, 0], "rotation": [90, 0, 0]}
    nudge = {"nudge": ball(0.5, [9.2, 8, 0], velocity=[0, 0.5, 0])}
    world = sim.create(f"cylinder{cells}", rate=2 * cells, **scene, colliders={"c": cylinder}, emitters=nudge)
    world.step(2 * cells).update(emitters=None).step(2 * cells * 70)
    sway = np.array(
        [world.step(cells // 2)["smoke.velocity"][0, 8 * cells, 11 * cells, 1] for _ in range(120)]
    )
    rising = np.flatnonzero((sway[:-1] < 0) & (sway[1:] >= 0))
    crossings = (rising + sway[rising] / (sway[rising] - sway[rising + 1])) / 4
    return 1 / np.diff(crossings).mean()


def spin_down(sim, wall, cells=40):
    """The share of its energy that air keeps in 10 s of turning at 2 rad/s within a round wall."""
    size, radius = 1 / cells, 0.47
    places = [((i + 0.5) * size - 0.5, (j + 0.5) * size - 0.5) for j in range(cells) for i in range(cells)]
    stirrers = {
        f"{k:04}": {
            "box": {"size": [size * 1.01] * 3},
            "position": [x + 0.5, y + 0.5, size / 2],
            "velocity": [-2 * y, 2 * x, 0],
        }
        for k, (x, y) in enumerate(places)
        if np.hypot(x, y) < radius
    }
    colliders = {"wall": wall(radius) | {"position": [0.5, 0.5, size / 2]}}
    world = sim.create(wall.__name__, **air([cells, cells, 1]), colliders=colliders, emitters=stirrers)
    first = energy(world.step().update(emitters=None)).sum()
    return energy(world.step(600)).sum() / first


def round_cavity(radius):
    return {"sphere": {"radius": radius}, "inside": True}


def round_shell(radius, sides=96):
    """A tube along z, with open ends."""
    turns = np.arange(sides) * 2 * np.pi / sides
    positions = np.array(
        [[radius * np.cos(turn), radius * np.sin(turn), z] for turn in turns for z in (-1, 1)]
    )
    triangles = (np.array([[0, 2, 3], [0, 3, 1]]) + 2 * np.arange(sides)[:, None, None]).reshape(-1, 3) % (
        2 * sides
    )
    return {"mesh": {"positions": positions, "triangles": triangles.tolist()}}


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
    """The drag coefficient of a square plate, 8 cells wide, across a wind: the mean of its second second.

    It is 2° off square. A perfectly symmetric wake stays steady for seconds, as no real one does.
    """
    plate = sheet(nodes, [0.77, 1.27, 0.7], [0.5, 0, 0.02], [0, -0.5, 0], held=range(nodes**2))
    scene = air(32, 1 / 16, boundary="outflow") | plate | {"air": {"wind": [0, 0, 3]}}
    world = sim.create(f"plate{nodes}", **scene).step(60)
    return np.mean([world.step(6)["hold.force"][2] for _ in range(10)]) / (0.5 * 1.2 * 3**2 * 0.25)
