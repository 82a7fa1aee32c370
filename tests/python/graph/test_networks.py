"""Real architectures. `python -m planner.check` and `planner.compare` in bench/ do the large ones too."""

import pytest
from onnx_models import load, make_model, node
from planner import compare, first_come, models


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.mark.parametrize("strides", ["compact", "any"])
@pytest.mark.parametrize("name", ["shufflenet-v2", "detector"])
def test_an_export_runs_through_its_arena(name, strides, folder):
    pytest.importorskip("torchvision")
    pytest.importorskip("onnxruntime")
    from planner import check

    path = models.model_path(name, folder)
    assert check.check(path, strides) < check.TOLERANCE
    row = compare.measure(path, strides)
    assert row.meets_targets()
    assert row.baseline_copied <= row.unplanned


@pytest.mark.parametrize(
    "name", ["onnx-densenet121", "onnx-inception-v1", "onnx-inception-v2", "onnx-squeezenet", "densenet121"]
)
def test_concats_copy_nothing(name, folder):
    if name in models.EXPORTED:
        pytest.importorskip("torchvision")
    row = compare.measure(models.model_path(name, folder))
    assert row.copied == 0 < row.unplanned
    assert row.meets_targets()


@pytest.mark.parametrize(
    ("joined", "batch", "strides", "copied_parts"),
    [
        ("ab", 1, "compact", 0),
        ("ab", 2, "compact", 2),
        ("ab", 2, "inner", 0),
        ("aa", 1, "compact", 1),
        ("ax", 1, "compact", 1),
    ],
)
def test_the_baseline_follows_its_rules(joined, batch, strides, copied_parts):
    nodes = [node("Neg", ["x"], [name]) for name in "ab"]
    nodes += [node("Concat", list(joined), ["c"], axis=1), node("Neg", ["c"], ["y"])]
    model = load(make_model(nodes, {"x": (batch, 16)}), strides=strides)
    assert first_come.plan(model).copied_bytes == copied_parts * batch * 64


def test_the_baseline_takes_the_smallest_gap():
    # At step 2, gaps of 128 and 64 bytes are free.
    early = [(0, 1, 128), (0, 3, 64), (0, 1, 64), (0, 3, 64)]
    assert first_come.best_fit([*early, (2, 3, 64), (2, 3, 128)]) == 320
