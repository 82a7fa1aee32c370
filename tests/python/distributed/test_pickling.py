import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs

BORDER = numbered(1, 4)


def frame(images, *, top):
    joined = np.concatenate([BORDER, *images["pair"]])
    return {"framed": np.pad(joined, ((top, 0), (1, 1)), "reflect").T.astype(np.float32), "top": top}


def restored(plan):
    return pickle.loads(pickle.dumps(plan))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_nests_constants_and_captured_arrays_come_back(protocol):
    images = {"pair": [numbered(3, 4), numbered(4, 2).T]}
    plan = pickle.loads(pickle.dumps(rs.plan(frame, images, top=2), protocol))
    others = {"pair": [-numbered(3, 4), (7 * numbered(4, 2)).T]}
    assert_same(plan(others, top=2), frame(others, top=2))
    with pytest.raises(ValueError, match="got 3 where the plan was made for 2"):
        plan(others, top=3)


def test_the_function_is_not_needed():
    x = numbered(3, 4)
    plan = rs.plan(lambda x: np.roll(x, 1, 0).T, x)
    for other in restored(plan), copy.deepcopy(plan):
        out = np.zeros((4, 6), np.int32)[:, ::2]
        assert other(x, out=out) is out
        assert_same(out, np.roll(x, 1, 0).T)
        assert other.explain() == plan.explain()


@pytest.mark.parametrize("dtype", ["?", ">f4", "M8[ms]", "U3", "u1,f8", "c16"])
def test_numpy_types_keep_their_meaning(dtype):
    x = numbered(2, 3).astype(dtype)
    plan = restored(rs.plan(np.transpose, x))
    assert_same(plan(x), x.T)
    with pytest.raises(TypeError, match="the plan was made for"):
        plan(np.zeros((2, 3), f"V{x.itemsize}"))


def test_layouts_come_back():
    x = numbered(1, 5, 2, 2)
    blocked = restored(rs.plan(lambda x: rs.reorder(x, "nChw8c"), x))(x)
    assert blocked.layout == "nChw8c"
    assert_same(restored(rs.plan(lambda x: rs.reorder(x, "nchw"), blocked))(blocked), x)


def test_a_plan_for_pytorch_gives_tensors():
    torch = pytest.importorskip("torch")
    x = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3)
    assert torch.equal(restored(rs.plan(rs.transpose, x))(x), x.T)


def test_a_plan_for_jax_gives_its_arrays():
    jnp = pytest.importorskip("jax.numpy")
    x = jnp.arange(6).reshape(2, 3)
    y = restored(rs.plan(rs.transpose, x))(x)
    assert type(y) is type(x)
    assert (y == x.T).all()


def test_a_pickle_from_the_first_release_still_opens():
    plan = pickle.loads(Path(__file__).with_name("version1.pickle").read_bytes())
    images = {"pair": [numbered(3, 4), numbered(4, 2).T]}
    assert_same(plan(images, top=2), frame(images, top=2))


def test_damage_and_newer_formats_are_refused():
    data = pickle.dumps(rs.plan(np.transpose, numbered(2, 3)))
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(data.replace(b"transpose", b"transp0se"))
    with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
        pickle.loads(data.replace(b"restride plan\n\1", b"restride plan\n\2"))
    with pytest.raises(ValueError, match="do not match its operations"):
        pickle.loads(data.replace(b"int32", b"int16"))


def test_nests_that_do_not_fit_the_operations_are_refused():
    restore, (stored, args, *rest) = rs.plan(np.transpose, numbered(2, 3)).__reduce__()
    for wrong in (), args * 2:
        with pytest.raises(ValueError, match="do not match its operations"):
            restore(stored, wrong, *rest)
