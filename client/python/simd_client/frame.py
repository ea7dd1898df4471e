"""A frame, copied out of shared memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Frame(Mapping[str, NDArray[Any]]):
    """Arrays by field name, as in frame["flag.positions"]. They are yours, and outlive the world."""

    number: int  # counts frames, so it rises even when a reset takes the step back
    step: int
    time: float  # simulated seconds
    due_ns: int  # when the step was due, on the clock of time.monotonic_ns()
    epoch: int  # differs between two frames that must not be interpolated
    fields: dict[str, NDArray[Any]]
    epochs: dict[str, int] = field(default_factory=dict)  # like `epoch`, for each field by itself
    step_seconds: float = 0  # simulated
    period_ns: int = 0  # between the deadlines of two steps; 0 at `speed: max`

    __eq__ = object.__eq__  # arrays have no single truth to compare by
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.fields:
            raise KeyError(f"there is no field {name!r}; the frame has {', '.join(self.fields) or 'none'}")
        return self.fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __repr__(self) -> str:
        return f"<Frame of step {self.step}: {', '.join(self.fields)}>"
