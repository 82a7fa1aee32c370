"""Element types, and the ways in which NumPy arrays lie in memory."""

import ml_dtypes
import numpy as np
import pytest
from checks import (
    assert_fresh,
    assert_fuse_changes_nothing,
    assert_one_pass,
    assert_same,
    numbered,
    random_bits,
)

import restride as rs

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
SMALL_INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32]
OTHERS = [
    np.bool_,
    np.int64,
    np.ulonglong,
    np.complex64,
    np.complex128,
    ml_dtypes.float8_e5m2,
    ml_dtypes.int4,
    "M8[ms]",
    "m8[D]",
    "S5",
    "V7",
    ">f4",
    [("rgb", "u1", 3), ("depth", "<f8")],
]


@pytest.mark.parametrize("dtype", FLOATS + SMALL_INTEGERS + OTHERS, ids=lambda dtype: str(np.dtype(dtype)))
def test_moves_keep_every_bit(dtype):
    def move(x):
        return np.pad(x[::-1, 1:].T, 2, mode="wrap")

    x = random_bits((37, 21), dtype)
    expected = move(x.view(f"V{x.itemsize}")).copy().view(x.dtype)
    assert_same(rs.pad(x[::-1, 1:].T, 2, "wrap"), expected)
    assert_same(rs.fuse(move)(x), expected)
    assert_same(rs.plan(move, x)(x), expected)


@pytest.mark.parametrize("target", FLOATS)
@pytest.mark.parametrize("source", FLOATS + SMALL_INTEGERS)
@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
def test_casts_give_numpys_bits(source, target):
    x = random_bits((61, 67), source).copy()
    x[x != x] = 0  # the payloads of NaNs may differ
    assert_same(rs.astype(x.T, target), x.T.astype(target))


def test_a_cast_between_moves_keeps_its_rounding():
    x = np.linspace(0, 1, 60, dtype=np.float32).reshape(6, 10)
    assert_fuse_changes_nothing(
        lambda x: np.pad(x.T.astype(np.float16), 1, constant_values=0.1).astype(np.float64), x
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.complex64, bool, ">f4", "U"])
def test_other_casts_are_left_to_numpy(dtype):
    assert_fuse_changes_nothing(lambda x: x.T.astype(dtype)[::-1], numbered(3, 4, dtype=np.float32))


@pytest.mark.parametrize(
    ("first", "second"),
    [("M8[s]", "M8[ms]"), ("S4", "U1"), (">i4", ">i4"), ("u1", "i1"), (np.dtype("u1,i4", align=True),) * 2],
)
def test_numpy_still_promotes_what_it_joins(first, second):
    a, b = np.ones(2, first), np.ones(3, second)
    result, expected = rs.fuse(lambda a, b: np.concatenate([a, b]))(a, b), np.concatenate([a, b])
    assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


SWAPPED = np.dtype(np.int32).newbyteorder()
TWINS = """
xp.copy(x); xp.pad(x, 1, constant_values=7); xp.pad(x, 1, "edge"); xp.split(x, 2); xp.array_split(x, 2, 1)
xp.transpose(x); xp.reshape(x, -1); xp.squeeze(x); xp.expand_dims(x, 0); xp.broadcast_to(x, (2, 2, 3))
xp.tile(x, 2); xp.repeat(x, 2); xp.roll(x, 1); xp.flip(x); xp.take(x, [1], 0); xp.astype(x, x.dtype)
xp.concatenate([x]); xp.concatenate(x); xp.stack([x, x[::-1]]); xp.stack([x, x], dtype=x.dtype)
xp.stack([x, x], dtype=np.result_type(x)); xp.stack([x.astype(np.result_type(x)), x])
xp.stack([x, x], out=np.zeros((2, 2, 3), x.dtype)); xp.stack([x], out=np.zeros((1, 2, 3), np.result_type(x)))
"""


@pytest.mark.parametrize("dtype", [SWAPPED, SWAPPED.str[0] + "U2", [("a", SWAPPED), ("b", "u1")]], ids=str)
def test_swapped_bytes_give_numpys_results(dtype):
    def evaluate(code, xp, x):
        return eval(code, {"np": np, "xp": xp, "x": x})

    fused = rs.fuse(evaluate)
    for code in (code for line in TWINS.strip().splitlines() for code in line.split("; ")):
        for i in range(4):  # the later calls may take short cuts
            x = (numbered(2, 3) + i).astype(dtype)
            for function, xp in (evaluate, rs), (fused, rs), (fused, np):
                assert_same(function(code, xp, x), evaluate(code, np, x))


def test_joining_swapped_bytes_in_a_layout_a_pattern_or_a_plan():
    x = numbered(1, 3, 2, 2, dtype=SWAPPED)
    assert_same(np.asarray(rs.concatenate([rs.reorder(x, "nChw8c")] * 2, 1)), np.concatenate([x, x], 1))
    assert_same(rs.rearrange([x, x], "n ... -> n ..."), np.stack([x, x]))
    with pytest.raises(TypeError, match=r"cannot record the conversion of .i4 to int32 in stack \(dtype="):
        rs.plan(lambda x: rs.stack([x, x]), x)
    assert_one_pass(lambda x: rs.stack([x, x], dtype=x.dtype), x)


def test_types_of_one_size_do_not_share_results():
    for dtype in "M8[s]", "M8[ms]", ">i8", "S8":
        assert rs.flip(np.zeros(3, dtype)).dtype == dtype


@pytest.mark.parametrize("dtype", [object, np.dtypes.StringDType(), [("name", object)]])
def test_references_are_refused_eagerly_and_left_to_numpy_when_fused(dtype):
    x = np.zeros(3, dtype)
    with pytest.raises(TypeError, match=r"^flip: elements of .* refer to other objects"):
        rs.flip(x)
    assert rs.fuse(np.flip)(x).tolist() == x.tolist()


def test_memory_maps(tmp_path):
    x = numbered(30, 40)
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    out = np.lib.format.open_memmap(tmp_path / "y.npy", "w+", x.dtype, (40, 30))
    rs.transpose(mapped, out=out).flush()
    assert_same(np.load(tmp_path / "y.npy"), x.T)
    assert_fresh(rs.copy(mapped), mapped)
    assert_one_pass(lambda x: np.pad(x[::2], 1), mapped)
    assert rs.fuse(lambda x: (isinstance(x[1:], np.memmap), x.filename))(mapped) == (True, mapped.filename)


def test_unaligned_and_broadcast_inputs():
    unaligned = np.ndarray((5, 3), np.float64, random_bits((200,), np.uint8), offset=1, strides=(33, 9))
    for x in unaligned, np.broadcast_to(numbered(3), (4, 3)):
        assert_same(rs.transpose(x), x.T)
        assert_one_pass(lambda x: np.roll(x, 1, 0), x)


@pytest.mark.parametrize("wrap", [np.ma.masked_array, lambda x: x.view(np.recarray)])
def test_subclasses_are_refused_eagerly(wrap):
    with pytest.raises(TypeError, match=r"^pad: array is a \w+, which means more than its elements"):
        rs.pad(wrap(numbered(3)), 1)


def test_masked_arrays_keep_their_masks_when_fused():
    masked = np.ma.masked_array([1, 2, 3], [0, 1, 0])
    assert rs.fuse(lambda m: m[::-1][:2])(masked).tolist() == [3, None]
    assert rs.fuse(lambda x, m: x[::-1] + m)(np.array([10, 20, 30]), masked).tolist() == [31, None, 13]
    assert isinstance(rs.fuse(lambda x: np.concatenate([x, masked]))(np.array([1])), np.ma.MaskedArray)
