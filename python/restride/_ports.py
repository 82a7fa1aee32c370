"""How a kernel describes what it needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

Strides = Literal["compact", "inner", "any"]
StrideRule = Literal["compact", "any"] | tuple[Literal["aligned", "fixed"], int]


@dataclass(frozen=True, kw_only=True)
class Port:
    """What a kernel needs of one input or output. The default is a dense row-major tensor.

    `strides` is "compact", "inner" (only the innermost axis is compact), "any", or a rule for each axis in
    memory order: "compact", "any", ("aligned", bytes) or ("fixed", bytes). The first rule of a list that is
    too short also holds for the axes further out. `alignment` is that of the first element, in bytes.
    """

    layout: str | None = None
    strides: Strides | Sequence[StrideRule] = "compact"
    alignment: int = 1


@dataclass(frozen=True)
class Output:
    """A tensor that a kernel writes.

    `in_place` is the position of an input that it may overwrite. With `prefers_fast`, the kernel would rather
    write to the small second memory.
    """

    shape: Sequence[int]
    dtype: Any
    port: Port = Port()
    _: KW_ONLY
    in_place: int | None = None
    prefers_fast: bool = False
    name: str | None = None


@dataclass(frozen=True)
class Scratch:
    """Memory that a kernel has to itself while it runs."""

    bytes: int
    _: KW_ONLY
    alignment: int = 1
    prefers_fast: bool = False
