"""A script for each task, which reads the vertices' true positions: a baseline, and a demonstrator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .hands import HIGH, LOW, Grippers, to_action, waypoints
from .workcells import Observation

SETTLING_ACTIONS = 10  # for which grippers wait after they let go


class ScriptedPolicy:
    """Turns an environment's observation into its action, for one world or a vector of them."""

    def __init__(self, env: Any) -> None:
        if not hasattr(env.unwrapped, "workcells"):
            raise TypeError(
                "the script needs an environment from gymnasium.make(), or make_vec() in its default mode"
            )
        self._workcells = env.unwrapped.workcells
        # By world: the number of the episode, and the rest of the move that grippers are making in it.
        self._moves: dict[int, tuple[int, Iterator[NDArray[Any]]]] = {}

    def __call__(self, observation: Observation) -> NDArray[np.float32]:
        positions, hands = observation["positions"], observation["hands"][..., :3]
        if positions.ndim == 2:
            return self._act(0, positions, hands).astype(np.float32)
        return np.array(
            [self._act(world, positions[world], hands[world]) for world in range(len(hands))], np.float32
        )

    def _plan(self, positions: NDArray[Any], hands: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Where each hand picks, and where it places."""
        vertices, places = zip(*self._workcells.task.suggest(positions, hands), strict=True)
        return positions[list(vertices)], np.array(places)

    def _act(self, world: int, positions: NDArray[Any], hands: NDArray[Any]) -> NDArray[Any]:
        if not isinstance(self._workcells.hands, Grippers):
            picks, places = self._plan(positions, len(hands))
            return np.concatenate([to_action(picks[:, ::2], np.s_[::2]), to_action(places)], axis=1)
        episode = self._workcells.episodes[world]
        planned_in, move = self._moves.get(world, (None, iter(())))
        if planned_in != episode or (action := next(move, None)) is None:
            move = self._steer(hands.astype(float), *self._plan(positions, len(hands)))
            self._moves[world], action = (episode, move), next(move)
        return action

    def _steer(
        self, hands: NDArray[Any], picks: NDArray[Any], places: NDArray[Any]
    ) -> Iterator[NDArray[Any]]:
        """The grippers' actions that make one pick-and-place move."""
        ways = [
            waypoints(pick, place, self._workcells.task.carry_height)
            for pick, place in zip(picks, places, strict=True)
        ]
        legs = [(picks, -1), *((targets, 1) for targets in np.stack(ways, axis=1))]
        for targets, grip in legs:
            way = (targets.clip(LOW, HIGH) - hands) / Grippers.STRIDE_M
            count = int(np.abs(way).max()) + 1
            yield from [np.insert(way / count, 3, grip, axis=1)] * count
            hands = targets.clip(LOW, HIGH)
        yield np.tile([0, 0, 0, 1], (len(hands), 1))
        yield from [np.tile([0, 0, 0, -1], (len(hands), 1))] * SETTLING_ACTIONS
