import numpy as np
import pytest
from checks import assert_fresh, assert_one_pass, assert_same, numbered
from hypothesis import given
from hypothesis import strategies as st

import restride as rs

einops = pytest.importorskip("einops")


@pytest.mark.parametrize(
    ("shape", "pattern", "sizes"),
    [
        ((2, 4, 6, 3), "b h w c -> b c h w", {}),
        ((2, 4, 6, 3), "b (h p) (w q) c -> b (h w) (p q c)", {"p": 2, "q": 3}),
        ((2, 4, 6, 3), "b ... c -> c (...) b", {}),
        ((2, 3), "a ... b -> b (...) a", {}),
        ((2, 3), "a ... b->... b a", {}),
        ((1, 3, 1), "1 a () -> () a 1 (1 1)", {}),
        ((2, 3), "h w -> h new (w 2)", {"new": 4}),
        ((2, 3), "höhe w_1 -> (3 höhe)(w_1)", {"höhe": np.int64(2)}),
        ((0, 4), "a (b c) -> c a b", {"b": 2}),
        ((), " -> 1 n", {"n": 2}),
    ],
)
def test_patterns(shape, pattern, sizes):
    x = numbered(*shape)
    result = rs.rearrange(x, pattern, **sizes)
    assert_same(result, einops.repeat(x, pattern, **sizes))
    assert_fresh(result, x)


@st.composite
def side(draw, axes):
    groups = [[]]
    for axis in draw(st.permutations(axes)):
        if axis == "..." or groups[-1] == ["..."] or draw(st.booleans()):
            groups.append([])
        groups[-1].append(axis)
    return groups


def spell(groups):
    return " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)


@given(st.data(), st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 3)), st.booleans())
def test_random_patterns(data, sizes, has_ellipsis):
    old = [name for name in sizes if data.draw(st.integers(0, 4))] + ["..."] * has_ellipsis
    left = data.draw(side(old))
    right = data.draw(
        side([*sizes, *["..."] * has_ellipsis, *data.draw(st.lists(st.sampled_from("12"), max_size=2))])
    )
    shape = []
    for group in left:
        rest = data.draw(st.lists(st.integers(1, 3), max_size=2))
        shape += rest if group == ["..."] else [int(np.prod([sizes[name] for name in group]))]
    inferred = {data.draw(st.sampled_from(group)) for group in left if group and data.draw(st.booleans())}
    known = {name: size for name, size in sizes.items() if name not in inferred}
    x, pattern = numbered(*shape), f"{spell(left)} -> {spell(right)}"
    assert_same(rs.rearrange(x, pattern, **known), np.asarray(einops.repeat(x, pattern, **known)))


@pytest.mark.parametrize(
    ("pattern", "sizes", "reason"),
    [
        ("a b", {}, "one '->'"),
        ("a b -> a -> b", {}, "one '->'"),
        ("a -> a", {}, "left side has 1 axis, but the tensor has 2"),
        ("a b c ... -> a b c ...", {}, "left side has 3 axes"),
        ("a a -> a", {}, "'a' is twice"),
        ("a b -> a", {}, "'b' is only on the left"),
        ("a (b 2) -> a b", {}, "'2' is only on the left"),
        ("a b -> a b c", {}, "size of the new axis 'c'"),
        ("a (b c) -> a b c", {}, "size of 'b' or of 'c'"),
        ("a (b c) -> a b c", {"b": 4}, "extent 6 does not divide by 4"),
        ("a b -> b a", {"a": 5}, "axis 0 has extent 4, not 5"),
        ("a 1 -> a", {}, "axis 1 has extent 6, not 1"),
        ("a b -> b a", {"z": 1}, "'z', which is no axis"),
        ("a ((b)) -> a b", {}, "cannot nest"),
        ("a (b -> a b", {}, "not closed"),
        ("a b) -> a b", {}, "closes no group"),
        ("a, b -> a b", {}, "character ','"),
        ("a b_ -> a b_", {}, "underscore"),
        ("a 2b -> a 2b", {}, "neither a name nor"),
        ("a b -> a b 0", {}, "neither a name nor"),
        ("a .. -> a ..", {}, "no ellipsis"),
        ("a (...) -> a ...", {}, "cannot be in a group"),
        ("a b -> a b ...", {}, "only on one side"),
    ],
)
def test_what_einops_refuses_is_refused(pattern, sizes, reason):
    with pytest.raises((einops.EinopsError, ValueError)):
        einops.repeat(numbered(4, 6), pattern, **sizes)
    with pytest.raises(ValueError, match=r"^rearrange: ") as caught:
        rs.rearrange(numbered(4, 6), pattern, **sizes)
    assert reason in str(caught.value)
    assert f"(pattern '{pattern}', shape (4, 6)" in str(caught.value)


def test_bad_sizes():
    with pytest.raises(TypeError, match=r"^rearrange: n must be an integer, not 2\.0"):
        rs.rearrange(numbered(2), "a -> a n", n=2.0)
    with pytest.raises(ValueError, match="size of 'n' is negative"):
        rs.rearrange(numbered(2), "a -> a n", n=-1)
    with pytest.raises(ValueError, match=r"^rearrange: "):
        rs.rearrange(numbered(2), "a -> (a n m)", n=2**40, m=2**40)


def test_a_list_is_stacked_and_out_is_filled():
    images, out = [numbered(2, 3), -numbered(2, 3)], np.empty((2, 6), np.int32)
    assert rs.rearrange(images, "b h w -> h (b w)", out=out) is out
    assert_same(out, einops.rearrange(images, "b h w -> h (b w)"))


@pytest.mark.parametrize("rearrange", [rs.rearrange, einops.rearrange])
def test_it_fuses_with_other_moves(rearrange):
    assert_one_pass(lambda x: rearrange(np.pad(x, 1), "(h p) (w q) -> (h w) p q", p=2, q=4), numbered(4, 6))
