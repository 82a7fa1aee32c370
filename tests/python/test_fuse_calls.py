"""How a fused function is called: its arguments, its results, and what outlives it."""

import collections
import functools
import gc
import inspect
import pickle
import weakref

import numpy as np
import pytest
from checks import assert_fresh, assert_same, count_passes, numbered

import restride as rs

Pair = collections.namedtuple("Pair", "left right")


@rs.fuse
def mirror(x, axis=0):
    """Doubles an array."""
    return np.concatenate([x, np.flip(x, axis)], axis)


def test_the_function_runs_on_every_call():
    offsets = iter(range(3))
    crop = rs.fuse(lambda x: x[next(offsets) :][:2])
    assert [crop(numbered(n)).tolist() for n in (5, 5, 3)] == [[1, 2], [2, 3], [3]]


def test_the_plan_is_compiled_once():
    mirror(numbered(5, 7))
    misses = rs.info()["plan_cache_misses"]
    mirror(numbered(5, 7) + 1)
    assert rs.info()["plan_cache_misses"] == misses


def test_constants_are_keyed_by_their_bits():
    pad = rs.fuse(lambda x, value: np.pad(x, (1, 0), constant_values=value))
    assert [np.signbit(pad(np.ones(1), value)[0]) for value in (0.0, -0.0, 0.0)] == [False, True, False]


def test_nests_of_arguments_and_results_are_one_pass():
    def function(pair, *, named, scale):
        rows = collections.OrderedDict(b=named["rows"][0].T, a=[scale, None])
        return Pair(np.flip(pair.left), {"rows": rows, "right": (pair.right[1:],)})

    args = (Pair(numbered(3), numbered(4)),)
    kwargs = {"named": collections.defaultdict(list, rows=[numbered(2, 3)]), "scale": 2.5}
    assert_same(rs.fuse(function)(*args, **kwargs), function(*args, **kwargs))
    assert count_passes(lambda: rs.fuse(function)(*args, **kwargs)) == 1


def test_subclasses_of_containers_keep_their_order_and_attributes():
    class Labelled(tuple):
        def __new__(cls, image, label):
            self = super().__new__(cls, [image])
            self.label = label
            return self

    def function(item):
        results = collections.OrderedDict(first=item[0][1:], second=np.pad(item[0], item.label))
        results.move_to_end("first")
        return results

    item = Labelled(numbered(3), 2)
    assert_same([rs.fuse(function)(item), rs.plan(function, item)(item)], [function(item)] * 2)


def test_results_are_fresh_even_for_an_identity():
    x = numbered(4)
    first, second = rs.fuse(lambda x: (x, x))(x)
    assert_fresh(first, x, second)
    assert_fresh(second, x)


def test_changes_to_containers_reach_the_caller():
    @rs.fuse
    def transform(sample, log):
        sample["image"] = np.pad(sample["image"], 1)
        sample["boxes"].append(sample.pop("extra")[::-1])
        log.append("done")
        return sample

    label, boxes, log = numbered(1), [numbered(2)], []
    sample = {"image": numbered(2), "label": label, "boxes": boxes, "extra": numbered(3)}
    expected = {"image": np.pad(numbered(2), 1), "label": label, "boxes": [numbered(2), numbered(3)[::-1]]}
    assert_same(transform(sample, log), expected)
    assert_same(sample, expected)
    assert type(sample["image"]) is np.ndarray
    assert (sample["label"] is label, sample["boxes"] is boxes, log) == (True, True, ["done"])


def test_a_captured_array_is_snapshotted():
    scratch = np.zeros(2, np.int32)

    @rs.fuse
    def function(x):
        for value in 7, 8:
            scratch[:] = value
            x = np.concatenate([x, scratch])
        return x

    assert function(numbered(1)).tolist() == [1, 7, 7, 8, 8]


def test_lazy_values_that_escape_are_evaluated_on_return():
    kept = []
    x = numbered(4)
    rs.fuse(lambda x: kept.extend([np.roll(x, 1), x[2:]]) or x[::-1])(x, out=x)
    rolled, view = kept
    assert (rolled.tolist(), view.tolist()) == ([4, 1, 2, 3], [2, 1])
    view[0] = 0
    assert x.tolist() == [4, 3, 0, 1]
    for result in rolled[:], np.flip(rolled), rs.flip(rolled), mirror(rolled):
        assert type(result) is np.ndarray


def test_lazy_values_are_evaluated_when_the_function_raises():
    kept = []

    @rs.fuse
    def function(x):
        kept.append(np.roll(x, 1))
        raise KeyError("stop")

    x = numbered(3)
    with pytest.raises(KeyError, match="stop"):
        function(x)
    x[:] = 0
    assert kept[0].tolist() == [3, 1, 2]


def test_nested_fused_functions_are_one_pass():
    def outer(x):
        return mirror(mirror(x.T), axis=1)[1:]

    x = numbered(2, 3)
    assert count_passes(lambda: rs.fuse(outer)(x)) == 1
    assert_same(rs.fuse(outer)(x), outer(x))
    assert_same(rs.plan(outer, x)(x), outer(x))


def test_an_inner_function_may_mix_its_own_arrays_with_outer_values():
    def outer(x):
        other = numbered(2)
        joined = rs.fuse(lambda y: np.concatenate([y[::-1], x]))(other)
        other[:] = 0
        return joined

    x = numbered(1)
    assert rs.fuse(outer)(x).tolist() == rs.plan(outer, x)(x).tolist() == [2, 1, 1]


def test_long_chains_and_long_loops():
    def shrink(x):
        for _ in range(20_000):
            x = x[1:]
        return x

    def accumulate(x):
        for _ in range(200):
            x = np.roll(x, 1)
            x[0] += 1
        return x

    assert rs.fuse(lambda x: shrink(x).tolist())(numbered(20_001)) == [20_001]
    assert rs.fuse(shrink)(numbered(20_001)).tolist() == [20_001]
    assert_same(rs.fuse(accumulate)(numbered(7)), accumulate(numbered(7)))


def test_it_still_looks_like_the_function():
    assert (mirror.__name__, mirror.__doc__, str(inspect.signature(mirror))) == (
        "mirror",
        "Doubles an array.",
        "(x, axis=0)",
    )
    assert pickle.loads(pickle.dumps(mirror)) is mirror
    unnamed = pickle.loads(pickle.dumps(rs.fuse(functools.partial(np.roll, shift=1))))
    assert unnamed(numbered(3)).tolist() == [3, 1, 2]


def test_it_can_be_a_method():
    class Crop:
        size = 2

        @rs.fuse
        def __call__(self, x):
            return x[: self.size]

    assert Crop()(numbered(3)).tolist() == Crop.__call__(Crop(), numbered(3)).tolist() == [1, 2]


def test_a_cycle_through_it_is_collected():
    def make():
        @rs.fuse
        def recursive(x):
            return recursive(x)

        return weakref.ref(recursive)

    reference = make()
    gc.collect()
    assert reference() is None
