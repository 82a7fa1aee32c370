import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.mark.parametrize("dtype", ["uint8", "bfloat16", "float32"])
def test_arrays_give_arrays(dtype):
    x = jnp.asarray(numbered(3, 4), dtype)
    for transpose in rs.transpose, rs.fuse(np.transpose), rs.plan(np.transpose, x):
        result = transpose(x)
        assert isinstance(result, jax.Array)
        assert_same(np.asarray(result), np.asarray(x).T)


def test_moves_fuse_and_give_jax_arrays_in_a_nest():
    def function(x, y):
        return {
            "joined": rs.concatenate([rs.rearrange(x, "a b -> b a"), y[::-1]]),
            "parts": rs.split(x, 3, 1),
        }

    x, y = numbered(2, 3), numbered(1, 2)
    result = rs.plan(function, jnp.asarray(x), jnp.asarray(y))(jnp.asarray(x), jnp.asarray(y))
    assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(result))
    assert_same(jax.tree.map(np.asarray, result), function(x, y))


def test_an_array_is_immutable():
    x = jnp.asarray(numbered(3))
    with pytest.raises(ValueError, match=r"^fill: out is read-only"):
        rs.fill(x, 0)
    assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "code",
    [
        "x[::-1] * 2 + x.sum()",
        "x[1:].at[0].set(0).T",
        "x[7]",
        "jnp.sin(x[1:])",
        "jnp.pad(x[1:], 1)",
        "jnp.concatenate([x, x[1:]])",
        "jnp.asarray(x[1:])",
        "jnp.reshape(x[1:], (x[1:].size,))",
        "jax.jit(lambda y: y + 1)(x[1:])",
        "jnp.ones(3) * x[1:]",
        "(np.ones(3, 'f4') * x[1:]).at[0].set(np.sin(x[0]))",
    ],
)
def test_jax_code_keeps_its_meaning(code):
    function = eval(f"lambda x: {code}", {"jax": jax, "np": np, "jnp": jnp})
    x = jnp.asarray(numbered(2, 3), "float32")
    assert_same(np.asarray(rs.fuse(function)(x)), np.asarray(function(x)))


def test_tracers_pass_through():
    function = rs.fuse(lambda x: (x[1:] ** 2).sum())
    assert jax.grad(function)(jnp.arange(3.0)).tolist() == [0, 2, 4]
