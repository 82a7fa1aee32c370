"""A planned graph as plain data. Indices refer to the lists of the same schedule."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from restride._runner import Program, Runner, aligned_bytes


class Allocation(NamedTuple):
    """The memory of one alias tree. It is live from the start of its first step to the end of its last."""

    memory: Literal["arena", "fast", "input", "output", "constant"]
    #: Which input, output or constant.
    binding: int
    #: Its lowest byte, counted from the base: the start of an arena, or the caller's first element.
    offset: int
    size: int
    alignment: int
    first_step: int
    last_step: int


class Placement(NamedTuple):
    """Where a tensor lies."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    layout: str
    #: In bytes: one for each logical axis, then one for each block of the layout.
    strides: tuple[int, ...]
    #: What it would take if it were dense.
    bytes: int
    allocation: int | None
    #: Of its first element, counted from the same base as its allocation's.
    offset: int
    #: From its lowest byte to past its highest.
    span: tuple[int, int]
    #: The tensor whose memory it lies in.
    parent: int | None
    first_step: int
    last_step: int


class Step(NamedTuple):
    """A kernel, or a move if `kernel` is None. Kernels are numbered in the order in which they were added."""

    name: str
    kernel: int | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    scratch: int | None


class Copy(NamedTuple):
    """Bytes that one step moves into one tensor, for one reason."""

    #: The label of the operation that it came from, or of the nearest one.
    origin: str
    operation: str
    tags: dict[str, str]
    reason: str
    explanation: str
    bytes: int
    tensor: int
    #: In `setup` if `once`, else in `steps`.
    step: int
    once: bool
    #: Whether it only saves memory, and every port would be satisfied without it.
    is_optional: bool


@dataclass(frozen=True, repr=False, eq=False)
class Schedule:
    """What `Graph.plan` decided. Any number of threads can share one."""

    allocations: tuple[Allocation, ...]
    tensors: tuple[Placement, ...]
    #: Moves that write constant parts, once for each arena.
    setup: tuple[Step, ...]
    steps: tuple[Step, ...]
    copies: tuple[Copy, ...]
    #: The tensors that the caller binds.
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    #: What moves write in one run, and the same if each move other than a reshape copied.
    copied_bytes: int
    unplanned_bytes: int
    arena_bytes: int
    #: The most that the arena's allocations hold at one step: no packing needs less.
    peak_live_bytes: int
    fast_bytes: int
    arena_alignment: int
    _program: Program

    @staticmethod
    def of(program: Program) -> Schedule:
        fields = program.planned.describe()
        records = {
            "allocations": Allocation,
            "tensors": Placement,
            "setup": Step,
            "steps": Step,
            "copies": Copy,
        }
        for name, record in records.items():
            fields[name] = tuple(record(**row) for row in fields[name])
        return Schedule(**fields, _program=program)

    def runner(self, arena: Any = None, fast: Any = None) -> Runner:
        """Sets up an arena for many runs. Give each thread its own.

        `arena` and `fast` are dense arrays at a multiple of `arena_alignment`, which nothing else may write
        while the runner is in use. By default they are allocated.
        """
        return Runner(
            self._program,
            aligned_bytes(self.arena_bytes, self.arena_alignment) if arena is None else arena,
            aligned_bytes(self.fast_bytes, self.arena_alignment) if fast is None else fast,
        )

    def run(self, inputs: Mapping[str, Any], out: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """One run, in an arena of its own."""
        return self.runner().run(inputs, out)

    def __repr__(self) -> str:
        return (
            f"<restride.Schedule: steps={len(self.steps)}, copies={len(self.copies)},"
            f" copied_bytes={self.copied_bytes}, arena_bytes={self.arena_bytes}>"
        )
