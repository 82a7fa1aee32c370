import numpy as np
import pytest
import random_steps
from checks import assert_same, numbered
from hypothesis import given, settings
from hypothesis import strategies as st

import restride as rs

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def is_fused(array):
    return array.name.startswith("restride-")


def assert_chunks_are(array, expected):
    """Checks each chunk, since `compute` would hide one of the wrong shape or type."""
    assert is_fused(array)
    assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
    chunks = dask.compute(*array.to_delayed().flat)
    for chunk, window in zip(chunks, da.core.slices_from_chunks(array.chunks), strict=True):
        assert_same(chunk, expected[(*window, ...)])


@settings(max_examples=150)
@given(st.data())
def test_random_chains_match_numpy(data):
    x = numbered(*data.draw(st.lists(st.integers(1, 6), min_size=1, max_size=3)))
    chunks = data.draw(random_steps.for_each_axis(x.shape, st.integers(1, 4)))
    steps, expected = [], x
    while len(steps) < 4 and expected.size < 200 and expected.ndim < 6:
        kinds = random_steps.views, random_steps.copies, random_steps.reshape
        steps.append(data.draw(st.one_of([kind(expected.shape) for kind in kinds])))
        expected = eval(steps[-1], {"np": np, "x": expected})

    @rs.fuse
    def chain(x):
        for step in steps:
            x = eval(step, {"np": np, "x": x})
        return x

    assert_chunks_are(chain(da.from_array(x, chunks)), expected)


def test_a_chunk_is_one_task_and_borders_join_their_neighbours():
    x = da.from_array(numbered(20, 30), 10)
    y = rs.fuse(lambda x: np.pad(x.T, 2, "reflect").astype(np.float32))(x)
    assert y.chunks == ((12, 10, 12), (12, 12))
    assert len(y.dask) == len(x.dask) + 6


def test_only_the_chunks_that_are_needed_are_computed():
    computed = []

    def note(chunk, block_id):
        computed.append(block_id)
        return chunk

    x = numbered(40, 40)
    noted = da.from_array(x, 10).map_blocks(note, meta=x[:0, :0])
    corner = rs.fuse(lambda x: np.pad(x, 1, "wrap").T)(noted).blocks[0, 0]
    computed.clear()
    assert_same(corner.compute(), np.pad(x, 1, "wrap").T[:11, :11])
    assert sorted(computed) == [(0, 0), (0, 3), (3, 0), (3, 3)]


def test_a_thin_part_is_cut_out_before_it_travels():
    y = rs.fuse(lambda x: np.pad(x, (1, 0), "wrap"))(da.from_array(numbered(40), 10))
    (key,) = [key for key in y.dask if key[0].startswith("restride-part")]
    part = dask.get(y.dask, key)
    assert part.tolist() == [40]
    assert part.flags.owndata


def test_nests_and_other_arguments():
    def mix(pair, table, *, rows):
        return {"joined": rs.concatenate([*pair, table])[rows], "table": table.T, "rows": len(rows)}

    a, b, table, rows = numbered(6, 4), -numbered(3, 4), numbered(2, 4), np.array([10, 0, 7])
    result = rs.fuse(mix)([da.from_array(a, 4), da.from_array(b, (2, 3))], table, rows=rows)
    assert_chunks_are(result.pop("joined"), np.concatenate([a, b, table])[rows])
    assert_same(result, {"table": table.T, "rows": 3})


def test_a_large_captured_array_is_in_the_graph_once():
    x, table = numbered(100, 100), -numbered(100, 100)
    y = rs.fuse(lambda x: np.stack([x, table]))(da.from_array(x, 50))
    assert_chunks_are(y, np.stack([x, table]))
    assert sum(isinstance(key, str) for key in y.dask) == 1


def test_chunks_may_have_any_strides_and_types():
    x = numbered(6, 8).astype("M8[s]")
    strided = da.from_array(x, 3).T[::-1, ::2]
    assert_chunks_are(rs.fuse(np.fliplr)(strided), np.fliplr(x.T[::-1, ::2]))


def test_results_without_axes_or_elements():
    x = da.from_array(numbered(4), ((2, 0, 2),))
    assert_chunks_are(rs.fuse(lambda x: x[2:3].reshape(()))(x), np.array(3, np.int32))
    assert_chunks_are(rs.fuse(lambda x: np.tile(x, (0, 2)))(x), np.zeros((0, 8), np.int32))
    assert_chunks_are(rs.fuse(lambda x: np.tile(x, 2))(x.max()), np.array([4, 4], np.int32))


def test_chunks_do_not_outgrow_the_configured_size():
    with dask.config.set({"array.chunk-size": 4000}):
        y = rs.fuse(lambda x: np.broadcast_to(x, (1000, 10)))(da.from_array(numbered(10), 10))
    assert 2000 <= np.prod(y.chunksize) * 4 <= 4000


def test_a_huge_array_takes_no_memory_to_record():
    x = da.ones((10**6, 10**6), chunks=10**5, dtype=np.uint8)
    assert_same(rs.fuse(lambda x: np.pad(x.T, 1)[:2, :2])(x).chunks, ((2,), (2,)))


def test_names_depend_on_the_operations_and_the_input():
    x, other = da.from_array(numbered(4, 4), 2), da.from_array(-numbered(4, 4), 2)
    pad = rs.fuse(lambda x, value: np.pad(x, 1, constant_values=value))
    assert pad(x, 1).name == pad(x, 1).name
    assert len({pad(x, 1).name, pad(x, 2).name, pad(other, 1).name}) == 3


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.T / 2,
        lambda x: np.pad(x, 1, "mean"),
        lambda x: x.rechunk(3).T,
        lambda x: da.flip(x.T, 0),
        lambda x: da.pad(x.T, 1),
        lambda x: np.concatenate([x, da.ones((1, 6), dtype=np.int32)]),
    ],
)
def test_what_is_not_a_move_is_left_to_dask(function):
    x = da.from_array(numbered(4, 6), 2)
    assert_same(rs.fuse(function)(x).compute(), function(x).compute())


def test_chunks_that_are_not_plain_are_left_to_dask():
    x = da.from_array(numbered(6), 2)
    assert rs.fuse(lambda x: x[None])(x[x > 2]).compute().tolist() == [[3, 4, 5, 6]]
    assert rs.fuse(np.flip)(da.ma.masked_less(x, 5)).compute().tolist() == [6, 5, None, None, None, None]
    assert rs.fuse(np.flip)(x.astype(object)).compute().tolist() == [6, 5, 4, 3, 2, 1]


def test_a_shuffle_is_left_to_dask():
    x, order = numbered(6000), np.random.default_rng(0).permutation(6000)
    take = rs.fuse(lambda x, indices: np.take(x, indices, axis=0))
    with dask.config.set({"array.chunk-size": 800}):
        few, shuffled = (take(da.from_array(x, 100), indices) for indices in (order[:50], order))
    assert_chunks_are(few, x[order[:50]])
    assert not is_fused(shuffled)
    assert_same(shuffled.compute(), x[order])


def test_a_change_to_a_list_of_arguments_reaches_the_caller():
    @rs.fuse
    def grow(arrays):
        arrays.append(arrays[0].T)
        return arrays[1]

    arrays = [da.from_array(numbered(2, 3))]
    assert grow(arrays) is arrays[1]


def test_mistakes_are_reported_before_anything_is_computed():
    x = da.zeros((1, 4, 2, 2))
    with pytest.raises(ValueError, match=r"reshape.*\(5,\)"):
        rs.fuse(lambda x: rs.reshape(x, 5))(x)
    with pytest.raises(TypeError, match="layout nChw8c"):
        rs.fuse(lambda x: rs.reorder(x, "nChw8c"))(x)
    with pytest.raises(ValueError, match="out has an array"):
        rs.fuse(np.flip)(x, out=np.empty(x.shape))


@pytest.mark.parametrize("lie", [lambda chunk: chunk[:1], lambda chunk: chunk.astype(np.int8)])
def test_a_chunk_that_is_not_what_dask_declared_is_an_error(lie):
    x = da.from_array(numbered(4), 2).map_blocks(lie, meta=np.empty(0, np.int32))
    with pytest.raises(ValueError, match=r"should be int32 \(2,\)"):
        rs.fuse(np.flip)(x).compute()


def test_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    table = numbered(100, 200, dtype=np.float32)

    def prepare(x):
        tiles = np.pad(x, ((0, 0), (20, 20), (0, 0)), "wrap").reshape(4, 10, 64, 200)
        return tiles.transpose(1, 3, 0, 2), np.concatenate([x[0].astype(np.float32), table])

    x = numbered(4, 600, 200, dtype=np.uint16)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, processes=True, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        results = rs.fuse(prepare)(da.from_array(x, (2, 150, 100)))
        assert all(map(is_fused, results))
        assert_same(tuple(client.compute(results, sync=True)), prepare(x))
        plan = rs.plan(prepare, x)
        assert_same(client.submit(plan, x).result(), prepare(x))
