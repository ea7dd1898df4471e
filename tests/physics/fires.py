"""Gas burners, against the empirical laws of fire plumes."""

from typing import NamedTuple

import numpy as np

HEAT_OF_COMBUSTION = 46e3  # kJ/kg, of propane


class Fire(NamedTuple):
    height: float  # m, below which 99% of the heat is released
    puffing: float  # Hz, of the air half a diameter over the burner
    speed: float  # m/s and K on the axis, at `ABOVE` flame heights
    warmth: float


ABOVE = 1.7


def expected_fire(kilowatts, diameter):
    """Heskestad's flame height, the puffing of pool fires, and McCaffrey's plume."""
    height = 0.235 * kilowatts**0.4 - 1.02 * diameter
    scaled = ABOVE * height / kilowatts**0.4
    return Fire(
        height, 1.5 / diameter**0.5, 1.12 * kilowatts**0.2 * scaled ** (-1 / 3), 21.6 * scaled ** (-5 / 3)
    )


def measure_fire(sim, kilowatts, diameter, cells=96, seconds=12, **smoke):
    """A round burner in the floor, with a pilot flame. The grid is 2.2 flames tall."""
    flame = expected_fire(kilowatts, diameter).height
    size, side = 2.2 * flame / cells, 2 * cells // 3
    angles = np.arange(32) * np.pi / 16
    rim = diameter / 2 * np.c_[np.cos(angles), 0 * angles, np.sin(angles)]
    disc = {
        "mesh": {"positions": rim, "triangles": [[0, k, k + 1] for k in range(1, 31)]},
        "position": [0, size / 2, 0],
    }
    volume = np.pi * diameter**2 / 4 * size
    faces = dict.fromkeys(["x_min", "x_max", "y_max", "z_min", "z_max"], "outflow")
    grid = {
        "cells": [side, cells, side],
        "cell_size": size,
        "origin": [-side * size / 2, 0, -side * size / 2],
    }
    world = sim.create(
        smoke=grid | {"boundary": faces, "fire": {}} | smoke,
        emitters={
            "burner": disc | {"fuel": kilowatts / HEAT_OF_COMBUSTION / volume},
            "pilot": disc | {"temperature": 700},
        },
        publish=["smoke.flame", "smoke.temperature", "smoke.velocity"],
    )
    world.step(30).update(emitters={"pilot": None}).step(90)
    axis = np.s_[side // 2 - 1 : side // 2 + 1, int(ABOVE * flame / size), side // 2 - 1 : side // 2 + 1]
    base = axis[0], int(diameter / 2 / size), axis[2]
    layers, speeds, warmths, pulses = [], [], [], []
    for _ in range(30 * seconds):
        frame = world.step(2).frame()
        layers.append(frame["smoke.flame"].sum(axis=(0, 2)))
        speeds.append(frame["smoke.velocity"][axis][..., 1].mean())
        pulses.append(frame["smoke.velocity"][base][..., 1].mean())
        warmths.append(frame["smoke.temperature"][axis].mean())
    world.call("destroy")
    released = np.cumsum(np.mean(layers, axis=0))
    spectrum, hertz = np.abs(np.fft.rfft(pulses - np.mean(pulses))), np.fft.rfftfreq(len(pulses), 1 / 30)
    height = np.interp(0.99 * released[-1], released, size * np.arange(1, cells + 1))
    return Fire(height, hertz[spectrum.argmax()], np.mean(speeds), np.mean(warmths))
