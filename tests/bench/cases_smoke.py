"""Smoke: the closed plume by size, the surgical example, and what a sheet in the grid adds."""

from experiment import Case, Experiment, Scene, example


def closed_plume(side: int, detail: int = 1) -> Scene:
    fire = {"sphere": {"radius": 0.1}, "position": [0.5, 0.15, 0.5], "density": 5, "temperature": 1}
    smoke = {"cells": [side] * 3, "cell_size": 1 / side, "buoyancy": 2, "vorticity": 2, "detail": detail}
    return {"smoke": smoke, "emitters": {"fire": fire}}


def plume_under_sheet(side: int) -> Scene:
    grid = {"nodes": [32, 32], "origin": [0.15, 0.5, 0.15], "u": [0.7, 0.1, 0], "v": [0, 0, 0.7]}
    corners = {"cloth": "sheet", "nodes": [0, 31, 992, 1023]}
    return closed_plume(side) | {"cloths": {"sheet": {"grid": grid}}, "pins": {"corners": corners}}


EXPERIMENTS = [
    Experiment(
        "smoke",
        "Smoke, ms per step",
        "cells a side",
        [
            *(Case("plume", side, closed_plume(side), steps=120) for side in (32, 48, 64)),
            Case("plume", 128, closed_plume(128), steps=30),
            *(
                Case("plume with a detail of 2", side, closed_plume(side, detail=2), steps=120)
                for side in (32, 64)
            ),
            *(Case("plume under a sheet", side, plume_under_sheet(side), steps=120) for side in (48, 64)),
            Case("surgery, cutting", 48, example("surgery"), warm_up=30, steps=180),
            Case("surgery, suction", 48, example("surgery"), warm_up=270, steps=180),
            Case("campfire, 64 by 96 by 64", 64, example("campfire"), warm_up=120, steps=180),
        ],
    )
]
