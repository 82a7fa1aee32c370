"""Random sequences of calls that mostly repeat, each compared with NumPy.

Two sessions with one seed make the same calls on equal data, one through NumPy and one through restride.
Between calls they change something that a stale short cut would miss.
RESTRIDE_TEST_SESSIONS sets their number.
"""

import os
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from checks import assert_same

import restride as rs

SESSIONS = int(os.environ.get("RESTRIDE_TEST_SESSIONS", "200"))
CALLS = 80

# What NumPy and restride both have, on the arrays `a` and `b` and the attributes of the session `s`.
# Without `dtype`, only NumPy's joins would change the byte order.
MOVES = """
xp.copy(a); xp.flip(a, s.axis); xp.transpose(a); xp.roll(a, s.shift, s.axis); xp.roll(a, shift=s.shift)
xp.pad(a, s.widths, s.mode); xp.pad(a, s.widths, constant_values=s.fitting(a)); xp.tile(a, s.widths)
xp.take(a, s.indices, s.axis); xp.take(a, s.index_array, s.axis); xp.take(a, s.long_indices, s.axis)
xp.concatenate([a, b], s.axis, dtype=a.dtype); xp.concatenate((b, a, b), axis=s.axis, dtype=a.dtype)
xp.stack([a, b], s.axis, dtype=a.dtype)[1]; xp.stack(a, s.axis, dtype=a.dtype); xp.reshape(a, a.shape[::-1])
xp.concatenate(xp.array_split(a, 2, s.axis)[::-1], s.axis, dtype=a.dtype); xp.repeat(a, s.widths[0], s.axis)
xp.array_split(a, s.widths, s.axis)[-1]
"""
MOVES = [move for line in MOVES.strip().splitlines() for move in line.split("; ")]

STATEMENTS = """
a, b = b, a
a = a[::-1]
b = b.T
a = a[s.indices]
a = a[s.axis :]
b = np.broadcast_to(a[:1], a.shape)
a = np.pad(a, 1, constant_values=s.value)
a = a.astype(np.float32) if a.dtype.kind in "iuf" else a.copy()
a = np.concatenate([a, s.captured(a)])
a = a.T if s.flag else a[::-1]
a = a.T if a.tobytes() < b.tobytes() else a
a[0] = b[-1]
if s.flag: a[:, 0] = a[:, -1]
if s.flag: b[...] = b[::-1]
if s.flag: np.asarray(a)[-1] = a[0]
if s.flag: a = np.asarray(a)
if s.flag: s.kept.append(a)
if s.flag: s.kept.append(np.roll(b, 1))
if s.flag: raise KeyError(np.flip(a))
if s.flag and depth: a = np.flip(s.function(b.T, a, depth - 1)[0])
if depth: b = np.copy(s.function(s.captured(a), s.captured(b), depth - 1)[0])
a = s.nested(a).copy()
a = np.concatenate([a, s.nested(s.captured(a))])
""".strip().splitlines()

ENDINGS = ["a,", "[a, b]", "(b, a) if s.flag else (a, b)", "a, a, s.shift", "np.array_split(a, 2, s.axis)"]
TYPES = ["i4", "u4", "f4", ">f4", ">i4", "S4", "V4", "f8", "M8[s]", "m8[s]", "M8[D]", "u1", "f2", "c8"]
VALUES = [0, 0.0, -0.0, False, 1, 1.0, True, np.int8(1), np.float32(1), np.float64(-0.0), np.nan, -np.nan]


def returning_copies(function):
    """What `fuse` may change, and no more."""

    def copied(result):
        if isinstance(result, list | tuple):
            return type(result)(map(copied, result))
        return result.copy() if isinstance(result, np.ndarray) else result

    return lambda *args: copied(function(*args))


class Session:
    def __init__(self, seed, xp):
        fuse = rs.fuse if xp is rs else returning_copies
        self.random = random.Random(seed)
        self.xp = xp
        self.kept = []
        self.memory = np.zeros((3, 1024), np.uint8)
        self.layouts = [(0, (4, 4), "f4", "C"), (1, (4, 4), "f4", "C")]
        self.arrays = [self.new_array(*layout) for layout in self.layouts]
        self.widths, self.indices, self.index_array = [1, 2], [1, 0, 1], np.array([2, 0])
        self.long_indices = np.array([self.random.randrange(3) for _ in range(40)])
        self.axis, self.shift, self.mode, self.value, self.flag = 0, 1, "edge", 0, False
        self.out_place = None

        pick = self.random.choice
        body = [
            pick(STATEMENTS) if self.random.random() < 0.5 else f"{pick('ab')} = {pick(MOVES)}"
            for _ in range(self.random.randint(1, 5))
        ]
        # restride's own functions make no views, and join no mixed types.
        needs_numpy = any(
            word in line for line in body for word in ("] = ", "kept", "astype", "np.concatenate")
        )
        names = {"np": np, "s": self, "xp": np if pick([needs_numpy, True]) else xp}
        self.source = "\n  ".join(["def function(a, b, depth=1):", *body, f"return {pick(ENDINGS)}"])
        exec(self.source, names)
        self.move = pick(MOVES)
        self.function = fuse(names["function"])
        self.nested = fuse(lambda x: np.roll(x, self.shift, 0)[::-1])
        self.fused_move = fuse(lambda a, b: self.evaluate(self.move, np, a, b))

    def new_array(self, row, shape, dtype, order, offset=0):
        array = np.ndarray(shape, dtype, self.memory[row], offset, order=order.replace("R", "C"))
        return array[::-1] if order == "R" else array

    def captured(self, like):
        return np.resize(self.memory[2], like.size * like.itemsize).view(like.dtype).reshape(like.shape)

    def fitting(self, array):
        """restride's own pad is stricter than NumPy's about the other values."""
        return self.value if array.dtype.kind == "f" and array.dtype.isnative else np.ones((), array.dtype)

    def change_something(self):
        pick, between = self.random.choice, self.random.randint
        match between(0, 15):
            case 0:
                form = pick([(4, 4), (3, 4), (4, 3), (3, 3), (5, 5)]), pick(TYPES)
                self.layouts = [(row, *form, pick("CCFR")) for row in (0, 1)]
                self.arrays = [self.new_array(*layout) for layout in self.layouts]
            case 1:
                self.arrays = [
                    self.new_array(between(0, 1), *form[1:], between(0, 9)) for form in self.layouts
                ]
            case 2:
                self.arrays = pick([self.arrays[::-1], self.arrays[:1] * 2])
            case 3:
                dtype = np.dtype(pick(TYPES))
                for array in self.arrays:
                    if array.itemsize == dtype.itemsize:
                        array.dtype = dtype
            case 4:
                for array in self.arrays:
                    if array.flags.c_contiguous:
                        array.shape = array.shape[::-1]
            case 5:
                pick(self.arrays).flags.writeable = pick([True, True, False])
            case 6:
                self.widths[between(0, 1)] = pick([1, 2, np.int8(1), np.int64(2)])
            case 7:
                for indices in self.indices, self.index_array, self.long_indices:
                    indices[between(0, 1)] = between(-4, 3)
            case 8:
                self.axis, self.shift = between(0, 1), pick([1, -1, 2, np.int16(1), (1,)])
            case 9:
                self.mode = pick(["edge", "wrap", "constant"])
            case 10 | 11 | 12:
                self.flag = not self.flag
            case 13 | 14:
                self.out_place = pick([None, (between(0, 2), pick("CFR"), pick([0, 1, 8, 512]))])
            case 15:
                rs.clear_plan_cache()

    def evaluate(self, code, xp, a, b, out=None):
        return eval(code, {"xp": xp, "s": self, "a": a, "b": b, "out": out})

    def call_function(self):
        return self.function(*self.arrays)

    def call_eagerly(self):
        if self.out_place is None or not self.move.endswith(")"):
            return self.evaluate(self.move, self.xp, *self.arrays).copy()
        return self.into_out(lambda out: self.evaluate(f"{self.move[:-1]}, out=out)", rs, *self.arrays, out))

    def call_fused_move(self):
        if self.out_place is None:
            return self.fused_move(*self.arrays)
        return self.into_out(lambda out: self.fused_move(*self.arrays, out=out))

    def into_out(self, call):
        expected = self.evaluate(self.move, np, *self.arrays).copy()
        row, order, offset = self.out_place
        out = self.new_array(row, expected.shape, expected.dtype, order, offset)
        if self.xp is rs:
            assert call(out) is out
        else:
            out[...] = expected
        return out.copy()

    def step(self):
        """All that a round of calls gave, raised or changed."""
        if self.random.random() < 0.25:
            self.change_something()
        if self.random.random() < 0.25:
            self.value = self.random.choice(VALUES)
        self.memory[:] = np.frombuffer(self.random.randbytes(self.memory.size), np.uint8).reshape(3, -1) % 64
        outcomes = []
        for call in self.call_function, self.call_eagerly, self.call_fused_move:
            try:
                outcomes.append(call())
            except (IndexError, KeyError, TypeError, ValueError, OverflowError) as error:
                outcomes.append(next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins"))
        del self.kept[:-3]
        # `np.asarray` of a lazy argument shares its memory, but not a later change of its type or shape.
        return outcomes, [y.tobytes() for y in self.kept], self.memory


def compare_sessions(seed):
    expected, actual = Session(seed, np), Session(seed, rs)
    for call in range(CALLS):
        try:
            assert_same(actual.step(), expected.step())
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, call {call}: {actual.move}, or\n{actual.source}") from error
    memory = weakref.ref(actual.memory)
    actual.memory = actual.arrays = actual.kept = None
    assert memory() is None, f"seed {seed} keeps its arrays alive:\n{actual.source}"


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Setting the:DeprecationWarning")
@pytest.mark.parametrize("threads", [1, 4])
def test_sessions_agree_with_numpy(threads):
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(compare_sessions, range(threads * SESSIONS, (threads + 1) * SESSIONS)))
