"""The two kinds of action. A hand is a point that pinches cloth with a pin, and has no body of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batch import Batch
from .garments import Garment
from .tasks import Task

RATE = 60  # steps a second
# The corners of the box that hands can reach, in metres.
LOW, HIGH = np.array([-0.5, 0.01, -0.5]), np.array([0.5, 0.6, 0.5])
REACH_M = 0.03  # a hand that is further from every vertex catches nothing
SLIP_N = 5.0  # cloth that pulls harder than this slips out
SLICE_STEPS = 6  # a move is made, and its forces are felt, so many steps at a time
LEG_SLICES = (5, 6, 4)  # up, across and down
PINCH_M = 0.015  # it holds the vertices this near to the one that it catches, as the garment lies flat


def to_metres(action: NDArray[Any], axes: slice = slice(None)) -> NDArray[Any]:
    """From -1 and 1 at the faces of the box that hands can reach."""
    return np.asarray(LOW[axes] + (action + 1) / 2 * (HIGH - LOW)[axes])


def to_action(metres: NDArray[Any], axes: slice = slice(None)) -> NDArray[Any]:
    return np.asarray(np.clip(2 * (metres - LOW[axes]) / (HIGH - LOW)[axes] - 1, -1, 1))


def _pinch(flat: NDArray[Any], vertex: int, taken: NDArray[Any]) -> dict[str, Any]:
    """A pin on the vertices round one. It leaves out those that are `taken`, and adds its own to them."""
    held = (np.linalg.norm(flat - flat[vertex], axis=1) <= PINCH_M) & ~taken
    taken |= held
    return {"cloth": "cloth", "nodes": np.flatnonzero(held)}


def _pin_name(hand: int) -> str:
    return f"hand{hand}"


def waypoints(start: NDArray[Any], place: NDArray[Any], height: float) -> NDArray[Any]:
    """The ends of a move's three legs: up, across and down. It rises at a slant, which peels cloth off."""
    points: NDArray[Any] = start + np.outer([0.2, 0.8, 1], place - start)
    points[:2, 1] = max(height, start[1], place[1])
    return points


def _in_slices(way: NDArray[Any]) -> NDArray[Any]:
    """The offsets at the end of each slice, on a way through these offsets."""
    legs = zip([np.zeros(3), *way[:-1]], way, LEG_SLICES, strict=True)
    return np.concatenate([np.linspace(start, end, count + 1)[1:] for start, end, count in legs])


def _keep_within(targets: NDArray[Any], span: float) -> NDArray[Any]:
    """Draws two hands' targets [hand, ..., 3] together, as the cloth between them would a robot's arms."""
    half = (targets[1] - targets[0]) / 2
    length = np.linalg.norm(half, axis=-1, keepdims=True)
    excess = half * np.maximum(1 - span / 2 / np.maximum(length, 1e-9), 0)
    return np.stack([targets[0] + excess, targets[1] - excess])


def _span(flat: NDArray[Any], positions: NDArray[Any], vertices: list[int]) -> float:
    """How far two vertices can be parted without stretching the cloth."""
    return max(float(np.linalg.norm(each[vertices[0]] - each[vertices[1]])) for each in (flat, positions))


def _move_pins(batch: Batch, offsets: list[dict[int, NDArray[Any]]]) -> list[list[int]]:
    """Moves each world's hands to these offsets from where they caught, in one slice of time.

    Returns the hands that have lost their hold, and removes their pins.
    """
    moves = [{_pin_name(hand): {"position": offset} for hand, offset in own.items()} for own in offsets]
    batch.step(SLICE_STEPS, [{"pins": pins} if pins else {} for pins in moves], over=SLICE_STEPS / RATE)
    slipped = [
        [hand for hand in own if np.linalg.norm(frame[f"{_pin_name(hand)}.force"]) > SLIP_N]
        for own, frame in zip(offsets, batch.each_frame(".force"), strict=True)
    ]
    if any(slipped):
        batch.step(0, [{"pins": dict.fromkeys(map(_pin_name, own))} if own else {} for own in slipped])
    return slipped


def _pick_from_above(
    garment: Garment, positions: NDArray[Any], picks: NDArray[Any]
) -> tuple[dict[int, int], dict[str, dict[str, Any]]]:
    """The vertex that each hand catches, if it does, and their pins."""
    caught, pins, taken = {}, {}, np.zeros(len(positions), bool)
    for hand, pick in enumerate(picks):
        misses = np.where(taken, np.inf, np.linalg.norm(positions[:, ::2] - pick, axis=1))
        if misses.min() <= REACH_M:
            # Every layer under the hand has a vertex this near. It takes the top layer's nearest.
            is_under = misses <= max(misses.min(), garment.spacing / np.sqrt(2))
            top = np.argmax(np.where(is_under, positions[:, 1], -np.inf))
            is_on_top = np.linalg.norm(garment.flat - garment.flat[top], axis=1) < 1.5 * garment.spacing
            caught[hand] = int(np.argmin(np.where(is_on_top, misses, np.inf)))
            pins[_pin_name(hand)] = _pinch(garment.flat, caught[hand], taken)
    return caught, pins


def carry(
    batch: Batch,
    garment: Garment,
    positions: NDArray[Any],
    picks: NDArray[Any],
    places: NDArray[Any],
    height: float,
) -> None:
    """Picks at `picks` [world, hand, x and z], lifts to `height`, and lets go at `places`.

    Then each world runs until its cloth rests, for 4 s at most.
    """
    grasps, paths = [], []
    for vertices, own_picks, own_places in zip(positions, picks, places, strict=True):
        caught, pins = _pick_from_above(garment, vertices, own_picks)
        ways = np.array([waypoints(vertices[caught[hand]], own_places[hand], height) for hand in caught])
        if len(caught) == 2:
            ways = _keep_within(ways, _span(garment.flat, vertices, list(caught.values())))
        grasps.append({"pins": pins})
        paths.append(
            {hand: _in_slices(way - vertices[caught[hand]]) for hand, way in zip(caught, ways, strict=True)}
        )
    batch.step(0, grasps)
    for index in range(sum(LEG_SLICES)):
        slipped = _move_pins(batch, [{hand: path[index] for hand, path in own.items()} for own in paths])
        paths = [
            {hand: own[hand] for hand in own if hand not in lost}
            for own, lost in zip(paths, slipped, strict=True)
        ]
    batch.step(RATE // 10)  # so that it is put down, and not thrown
    batch.step(4 * RATE, {"pins": None}, until_rest=True)


class Hands(ABC):
    """Those of every world of a batch. Each number of an action is from -1 to 1."""

    numbers: int  # in one hand's action

    def __init__(self, worlds: int, hands: int, task: Task) -> None:
        self.garment, self.carry_height = task.garment, task.carry_height
        self.is_holding = np.zeros((worlds, hands), bool)
        self.positions = np.zeros((worlds, hands, 3))

    def reset(self, which: NDArray[Any]) -> None:
        hands = self.positions.shape[1]
        self.is_holding[which] = False
        self.positions[which] = [[0.2 * (hand - (hands - 1) / 2), 0.2, 0] for hand in range(hands)]

    @abstractmethod
    def act(self, batch: Batch, which: NDArray[Any], positions: NDArray[Any], actions: NDArray[Any]) -> None:
        """Steps the worlds at the indices `which`. The arrays have a row for each of those."""


class PickAndPlace(Hands):
    """An action is a whole move: x and z of the pick, then x, y and z of the place."""

    numbers = 5

    def act(self, batch: Batch, which: NDArray[Any], positions: NDArray[Any], actions: NDArray[Any]) -> None:
        picks, places = to_metres(actions[..., :2], np.s_[::2]), to_metres(actions[..., 2:])
        carry(batch.subset(which), self.garment, positions, picks, places, self.carry_height)


@dataclass(frozen=True)
class Grip:
    vertex: int
    nodes: NDArray[Any]  # of its pin
    caught_at: NDArray[Any]  # where that vertex was


class Grippers(Hands):
    """An action is a tenth of a second: the move in x, y and z, then the grip, which is shut above 0."""

    numbers = 4
    STRIDE_M = 0.05

    def __init__(self, worlds: int, hands: int, task: Task) -> None:
        super().__init__(worlds, hands, task)
        self._grips: dict[tuple[int, int], Grip] = {}  # by world and hand; stale unless it is holding
        self._spans = np.zeros(worlds)  # while both hands hold

    def _grip(self, world: int, positions: NDArray[Any], is_shut: NDArray[Any]) -> dict[str, Any]:
        """The pins to add and to remove. A hand that catches a vertex goes to it."""
        is_holding = self.is_holding[world]
        pins: dict[str, Any] = {_pin_name(hand): None for hand in np.flatnonzero(is_holding & ~is_shut)}
        is_holding &= is_shut
        taken = np.zeros(len(positions), bool)
        for hand in np.flatnonzero(is_holding):
            taken[self._grips[world, hand].nodes] = True
        for hand in np.flatnonzero(is_shut & ~is_holding):
            misses = np.where(taken, np.inf, np.linalg.norm(positions - self.positions[world, hand], axis=1))
            if misses[vertex := int(misses.argmin())] > REACH_M:
                continue
            pin = pins[_pin_name(hand)] = _pinch(self.garment.flat, vertex, taken)
            self._grips[world, hand] = Grip(vertex, pin["nodes"], positions[vertex].copy())
            self.positions[world, hand], is_holding[hand] = positions[vertex], True
            if is_holding.sum() == 2:
                self._spans[world] = _span(
                    self.garment.flat, positions, [self._grips[world, k].vertex for k in (0, 1)]
                )
        return pins

    def _move(self, world: int, strides: NDArray[Any]) -> dict[int, NDArray[Any]]:
        """The new offsets of the hands that hold."""
        targets = np.clip(self.positions[world] + self.STRIDE_M * strides, LOW, HIGH)
        is_both = self.is_holding[world].sum() == 2
        self.positions[world] = _keep_within(targets, self._spans[world]) if is_both else targets
        return {
            hand: self.positions[world, hand] - self._grips[world, hand].caught_at
            for hand in np.flatnonzero(self.is_holding[world])
        }

    def act(self, batch: Batch, which: NDArray[Any], positions: NDArray[Any], actions: NDArray[Any]) -> None:
        part = batch.subset(which)
        grips = [self._grip(world, positions[row], actions[row, :, 3] > 0) for row, world in enumerate(which)]
        if any(grips):
            part.step(0, [{"pins": pins} if pins else {} for pins in grips])
        offsets = [self._move(world, actions[row, :, :3]) for row, world in enumerate(which)]
        for world, slipped in zip(which, _move_pins(part, offsets), strict=True):
            self.is_holding[world, slipped] = False


ACTIONS: dict[str, type[Hands]] = {"pick_and_place": PickAndPlace, "gripper": Grippers}
