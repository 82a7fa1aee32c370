"""Draws workloads from a seed, so that speed can be measured on shapes that nobody tuned for."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from measure import CACHE_LINE, randomise
from workloads import Array, Namespace, Shape, Workload

DTYPES = ["uint8"] * 3 + ["float16"] * 2 + ["float32"] * 5 + ["int16", "int64", "float64", "complex128"]
PRIMES = [3, 5, 7, 11, 13, 17, 31, 53, 97, 127, 251, 509, 1021, 2039]
PAD_MODES = ["constant", "constant", "edge", "reflect", "symmetric", "wrap"]
STORAGES = ["dense"] * 4 + ["misaligned"] * 3 + ["cropped", "stepped", "reversed"]

# A step maps a tensor to a tensor. It is drawn for a shape, or refused with None.
Step = Callable[[Namespace, Array], Array]
Drawn = tuple[str, Step] | None


@dataclass(frozen=True)
class Generated:
    work: Workload
    storage: str  # how the inputs lie in memory
    into_out: bool
    cold: bool

    def inputs(self) -> list[Array]:
        return randomise([stored(shape, self.work.dtype, self.storage) for shape in self.work.shapes])


def stored(shape: Shape, dtype: str, storage: str) -> Array:
    size = np.dtype(dtype).itemsize
    whole, window = list(shape), [slice(None)] * len(shape)
    longest = shape.index(max(shape))
    if storage == "cropped":
        whole[longest], window[longest] = shape[longest] + 3, slice(1, -2)
    elif storage == "stepped":
        whole[longest], window[longest] = 2 * shape[longest], slice(None, None, 2)
    elif storage == "reversed":
        window[longest] = slice(None, None, -1)
    buffer = np.empty(math.prod(whole) * size + 2 * CACHE_LINE, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE + (size if storage == "misaligned" else 0)
    return np.ndarray(whole, dtype, buffer, offset)[tuple(window)]


def draw_extent(rng: random.Random, near: float) -> int:
    kind = rng.random()
    if kind < 0.25:
        return 1 << max(round(math.log2(near)), 1)
    if kind < 0.45 and near < PRIMES[-1]:
        return min(PRIMES, key=lambda prime: abs(math.log(prime / near)))
    return max(round(near), 2) | (kind < 0.7)


def draw_shape(rng: random.Random, elements: float) -> Shape:
    rank = min(rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 8, 12]), int(math.log2(elements)) - 1)
    shape = [rng.randint(1, 17)] if rank > 1 and rng.random() < 0.4 else []
    while len(shape) < rank:
        left = rank - len(shape)
        even_share = max(elements / math.prod(shape), 1) ** (1 / left)
        shape.insert(0, draw_extent(rng, even_share ** (rng.uniform(0.6, 1.4) if left > 1 else 1)))
    return tuple(shape)


def some_axes(rng: random.Random, shape: Shape) -> list[int]:
    return sorted(rng.sample(range(len(shape)), min(len(shape), rng.randint(1, 3))))


def draw_slice(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    key = [slice(None)] * len(shape)
    for axis in some_axes(rng, shape):
        margin = (shape[axis] + 2) // 5
        key[axis] = slice(
            rng.randint(0, margin), shape[axis] - rng.randint(0, margin), rng.choice([1, 1, 1, 2])
        )
    text = ", ".join(":" if k.start is None else f"{k.start}:{k.stop}:{k.step}" for k in key)
    return f"[{text}]", lambda xp, x: x[tuple(key)]


def draw_pad(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    widths = [(0, 0)] * len(shape)
    for axis in some_axes(rng, shape):
        most = min(shape[axis] // 2, rng.choice([1, 3, 16]))
        widths[axis] = (rng.randint(0, most), most)
    mode = rng.choice(PAD_MODES)
    return (
        (f"pad({widths}, {mode})", lambda xp, x: xp.pad(x, widths, mode=mode))
        if any(map(any, widths))
        else None
    )


def draw_transpose(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axes = tuple(rng.sample(range(len(shape)), len(shape)))
    return None if list(axes) == sorted(axes) else (f"transpose{axes}", lambda xp, x: xp.transpose(x, axes))


def draw_reshape(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis = rng.randrange(len(shape))
    if factors := [f for f in range(2, 17) if shape[axis] % f == 0 and f < shape[axis]]:
        factor = rng.choice(factors)
        target = (*shape[:axis], shape[axis] // factor, factor, *shape[axis + 1 :])
    elif axis > 0:
        target = (*shape[: axis - 1], shape[axis - 1] * shape[axis], *shape[axis + 1 :])
    else:
        return None
    return f"reshape{target}", lambda xp, x: xp.reshape(x, target)


def draw_flip(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis = rng.randrange(len(shape))
    return f"flip({axis})", lambda xp, x: xp.flip(x, axis)


def draw_roll(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axes = tuple(some_axes(rng, shape))
    shifts = tuple(rng.randint(1, shape[axis]) for axis in axes)
    return f"roll({shifts}, {axes})", lambda xp, x: xp.roll(x, shifts, axes)


def draw_tile(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis = rng.randrange(len(shape))
    repeats = tuple(rng.randint(2, 3) if i == axis else 1 for i in range(len(shape)))
    return f"tile{repeats}", lambda xp, x: xp.tile(x, repeats)


def draw_repeat(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis, count = rng.randrange(len(shape)), rng.randint(2, 3)
    return f"repeat({count}, {axis})", lambda xp, x: xp.repeat(x, count, axis)


def draw_broadcast(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis = rng.randint(0, len(shape))
    narrow, wide = ((*shape[:axis], n, *shape[axis:]) for n in (1, rng.randint(2, 4)))
    return f"broadcast{wide}", lambda xp, x: xp.broadcast_to(xp.reshape(x, narrow), wide)


def draw_take(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    axis = rng.randrange(len(shape))
    if shape[axis] > 256:
        return None
    indices = rng.choices(range(shape[axis]), k=shape[axis])
    return f"take({len(indices)}, {axis})", lambda xp, x: xp.take(x, indices, axis)


def draw_cast(rng: random.Random, shape: Shape, dtype: str) -> Drawn:
    target = {"uint8": "float32", "int16": "float32", "float16": "float32", "float32": "float16"}.get(dtype)
    return (f"astype({target})", lambda xp, x: xp.astype(x, target)) if target else None


STEPS = [draw_transpose] * 4 + [draw_slice, draw_pad] * 3
STEPS += [draw_reshape, draw_flip, draw_roll, draw_tile, draw_repeat, draw_broadcast, draw_take, draw_cast]


def draw_parts(rng: random.Random, extent: int) -> list[int]:
    """Lengths that add up to `extent`: equal ones, or uneven."""
    count = min(extent, rng.choice([2, 2, 3, 4, 8]))
    if extent % count == 0 and rng.random() < 0.5:
        return [extent // count] * count
    return np.diff([0, *sorted(rng.sample(range(1, extent), count - 1)), extent]).tolist()


def draw_workload(rng: random.Random, nbytes: float) -> Workload:
    """An optional concatenation, some steps, and an optional split."""
    dtype = rng.choice(DTYPES)
    shape = draw_shape(rng, nbytes / np.dtype(dtype).itemsize)
    count = 1 if rng.random() < 0.5 else rng.randint(2, 6)
    joins = rng.random() < 0.2
    splits = count > joins and rng.random() < 0.15

    names, shapes, join_axis = [f"{dtype}{list(shape)}"], [shape], rng.randrange(len(shape))
    if joins:
        parts = draw_parts(rng, shape[join_axis])
        shapes = [(*shape[:join_axis], n, *shape[join_axis + 1 :]) for n in parts]
        names.append(f"concatenate({parts}, {join_axis})")

    steps: list[Step] = []
    # Elements of no bytes let NumPy work out shapes for free.
    example, current = np.empty(shape, "V0"), dtype
    while len(steps) < count - joins - splits:
        draw = rng.choice(STEPS)
        if (drawn := draw(rng, example.shape, current)) is None:
            continue
        name, step = drawn
        if draw is draw_cast:
            current = step(np, np.empty(0, current)).dtype.name
        elif (result := step(np, example)).size <= 4 * math.prod(shape):
            example = result
        else:
            continue
        names.append(name)
        steps.append(step)

    split_axis = rng.randrange(example.ndim)
    cuts = np.cumsum(draw_parts(rng, example.shape[split_axis]))[:-1].tolist()
    if splits:
        names.append(f"split({cuts}, {split_axis})")

    def fn(xp: Namespace, *inputs: Array) -> Array:
        x = xp.concatenate(inputs, join_axis) if joins else inputs[0]
        for step in steps:
            x = step(xp, x)
        return xp.split(x, cuts, split_axis) if splits else x

    return Workload(" ".join(names), "single" if count == 1 else "chain", dtype, tuple(shapes), fn)


def mixed(seed: int, least_bytes: float, most_bytes: float) -> Iterator[Generated]:
    """Every operation, alone and in chains, with sizes spread evenly on a logarithmic scale."""
    rng = random.Random(seed)
    while True:
        work = draw_workload(rng, least_bytes * (most_bytes / least_bytes) ** rng.random())
        yield Generated(work, rng.choice(STORAGES), into_out=rng.random() < 0.3, cold=rng.random() < 0.15)


def permutations(seed: int, nbytes: float) -> Iterator[Generated]:
    """Transposes of float32 tensors of rank 2 to 6."""
    rng = random.Random(seed)
    while True:
        shape: list[int] = []
        for left in range(rng.randint(2, 6), 0, -1):
            even_share = (nbytes / 4 / math.prod(shape)) ** (1 / left)
            shape.append(round(even_share * (rng.uniform(0.6, 1.6) if left > 1 else 1)))
        if drawn := draw_transpose(rng, tuple(shape), "float32"):
            work = Workload(f"float32{shape} {drawn[0]}", "single", "float32", (tuple(shape),), drawn[1])
            yield Generated(work, "dense", into_out=False, cold=False)
