"""PyTorch's workers, started after the parent's pool, plan cache and buffer pool are all in use."""

import numpy as np
import pytest
from checks import assert_same, random_bits

import restride as rs


def image(index):
    return random_bits((900, 1000, 3), np.uint8, index)


def planar(x):
    return np.pad(x, ((2, 2), (2, 2), (0, 0)), "edge").transpose(2, 0, 1).astype(np.float32)


class Images:
    """Large enough for each move to be shared between threads. It holds a plan, which `spawn` pickles."""

    def __init__(self):
        self.plan = rs.plan(planar, image(0))

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.plan(image(index))


@rs.fuse
def collate(images):
    return np.stack([x[..., ::-1] for x in images])


def use_threads(_):
    rs.set_num_threads(3)


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_run_plans_and_fused_functions(start_method, request):
    torch = pytest.importorskip("torch")
    threads = rs.info()["threads"]
    request.addfinalizer(lambda: rs.set_num_threads(threads))
    use_threads(None)
    images = Images()
    collate([images[0], images[1]])

    loader = torch.utils.data.DataLoader(
        images,
        batch_size=2,
        collate_fn=collate,
        num_workers=2,
        worker_init_fn=use_threads,
        multiprocessing_context=start_method,
        timeout=120,
    )
    expected = [collate.__wrapped__([planar(image(i)), planar(image(i + 1))]) for i in (0, 2)]
    assert_same(list(loader), expected)
