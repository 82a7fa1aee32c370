"""What the extension needs of a library whose arrays lie on a GPU. Devices are CUDA's numbers for them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Ints = tuple[int, ...]

# DLPack's numbers for streams. CUDA itself takes the second as a handle.
NO_ORDERING = -1
LEGACY_DEFAULT_STREAM = 1


@dataclass(frozen=True)
class Gpu:
    library: str
    #: (shape, strides in elements, name of the type, device): an array of the library's own, not yet written.
    allocate: Callable[[Ints, Ints, str, int], Any]
    #: (device): the handle of the stream that takes the work.
    current_stream: Callable[[int], int]

    # Only for a library that does not itself work on that stream:
    #: (device, owners): keeps memory alive for the work that has just been queued.
    hold_until_done: Callable[[int, object], None] | None = None
    #: (device, array): the same elements, as an array whose users wait for that work.
    hand_over: Callable[[int, Any], Any] | None = None
