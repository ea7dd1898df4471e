"""Cloth with default settings: contact, and cutting."""

from experiment import Case, Experiment, Scene, example


def square(side: int, origin: list[float], v: list[float]) -> Scene:
    return {"sheet": {"grid": {"nodes": [side, side], "origin": origin, "u": [1, 0, 0], "v": v}}}


def drape() -> Scene:
    ball = {"sphere": {"radius": 0.25}, "position": [0, 0.25, 0]}
    floor = {"plane": {"normal": [0, 1, 0]}}
    return {"cloths": square(64, [-0.5, 0.6, -0.5], [0, 0, 1]), "colliders": {"ball": ball, "floor": floor}}


def curtain(blade_z: float) -> Scene:
    """The blade rises through more than a row of nodes in each step, in the curtain or in front of it."""
    blade = {"capsule": {"radius": 0.001, "length": 0.2}, "rotation": [90, 0, 0], "sharp": True}
    stroke = {"colliders": {"blade": {"position": [0.6, 0.9, blade_z]}}}
    return {
        "cloths": square(64, [0, 1, 0], [0, -1, 0]),
        "pins": {"rail": {"cloth": "sheet", "nodes": list(range(64))}},
        "colliders": {"blade": blade | {"position": [0.4, 0, blade_z]}},
        "timeline": [{"at": 0, "over": 42 / 60, "patch": stroke}],
    }


EXPERIMENTS = [
    Experiment(
        "cloth-scenes",
        "Cloth with default settings, ms per step",
        "nodes",
        [
            Case("drape over a sphere", 4096, drape, steps=180),
            Case("cape on 12 capsules", 2000, example("cape"), steps=238),
            Case("curtain, whole", 4096, curtain(1), steps=40),
            Case("curtain, cut in every step", 4096, curtain(0), steps=40),
            Case("curtain, after the cut", 4096, curtain(0), warm_up=44, steps=40),
        ],
    )
]
