"""Gymnasium's two interfaces to the workcells. The keyword arguments are those of Workcells."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .workcells import Observation, Workcells

METADATA = {"render_modes": ["rgb_array"], "render_fps": 10}
Info = dict[str, Any]


def _check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise ValueError(f"render_mode must be None or 'rgb_array', not {mode!r}; simview shows a live world")
    return mode


class ClothEnv(gymnasium.Env):
    """One world. The reward is what the score has gained."""

    metadata = METADATA

    def __init__(self, *, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = _check_render_mode(render_mode)
        self.workcells = Workcells(1, **settings)
        self.observation_space = self.workcells.observation_space
        self.action_space = self.workcells.action_space

    def _observe(self) -> tuple[Observation, Info]:
        info = {"score": float(self.workcells.scores[0]), "is_success": bool(self.workcells.are_solved()[0])}
        return {key: rows[0] for key, rows in self.workcells.observe().items()}, info

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self.workcells.reset(np.arange(1), [self.np_random])
        return self._observe()

    def step(self, action: NDArray[Any]) -> tuple[Observation, float, bool, bool, Info]:
        gain = self.workcells.act(np.arange(1), np.asarray(action)[None])[0]
        observation, info = self._observe()
        return observation, float(gain), info["is_success"], False, info

    def render(self) -> NDArray[np.uint8] | None:
        return self.workcells.render()[0] if self.render_mode else None

    def close(self) -> None:
        self.workcells.close()


class ClothVectorEnv(VectorEnv):
    """Many worlds in one batch. After reset(seed=s), world k is what a ClothEnv is after reset(seed=s + k).

    A world whose episode has ended ignores its next action, and starts another.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if AutoresetMode(autoreset_mode) != AutoresetMode.NEXT_STEP:
            raise ValueError("a batch resets in the next step; vectorization_mode='sync' has the other modes")
        self.num_envs, self.render_mode = num_envs, _check_render_mode(render_mode)
        self.workcells = Workcells(num_envs, **settings)
        self.single_observation_space = self.workcells.observation_space
        self.single_action_space = self.workcells.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._longest = max_episode_steps or np.inf
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._lengths = np.zeros(num_envs, int)
        self._has_ended = np.zeros(num_envs, bool)

    def _restart(self, which: NDArray[Any]) -> None:
        self.workcells.reset(which, [self._generators[world] for world in which])
        self._lengths[which], self._has_ended[which] = 0, False

    def _info(self) -> Info:
        info = {"score": self.workcells.scores.copy(), "is_success": self.workcells.are_solved()}
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """`seed` may be a list, with one for each world. `options={"reset_mask": mask}` resets only some."""
        seeds: Sequence[int | None] = [None] * self.num_envs
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        if len(seeds) != self.num_envs or mask.shape != (self.num_envs,):
            raise ValueError(
                f"a list of seeds and a reset_mask need an item for each of {self.num_envs} worlds"
            )
        for world in np.flatnonzero(mask):
            if (own := seeds[world]) is not None:
                self._generators[world] = seeding.np_random(int(own))[0]
        self._restart(np.flatnonzero(mask))
        return self.workcells.observe(), self._info()

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        is_acting = ~self._has_ended
        gains = self.workcells.act(np.flatnonzero(is_acting), actions)
        self._lengths += is_acting
        self._restart(np.flatnonzero(~is_acting))
        info = self._info()
        terminated, truncated = info["is_success"] & is_acting, self._lengths >= self._longest
        self._has_ended = terminated | truncated
        return self.workcells.observe(), gains, terminated, truncated, info

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        return tuple(self.workcells.render()) if self.render_mode else None

    def close_extras(self) -> None:
        self.workcells.close()
