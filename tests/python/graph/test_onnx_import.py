"""Folding, shapes, control flow and files."""

import os
import shutil

import numpy as np
import pytest
from onnx_models import counting, declared, make_graph, make_model, node, onnx, run

from restride.onnx import ModelError, load

X = counting(2, 6) - 5
RELU = [node("Relu", ["x"], ["y"], "relu")]


def test_shape_arithmetic_is_folded_away():
    nodes = [
        node("Neg", ["x"], ["negated"]),
        node("Shape", ["negated"], ["shape"]),
        node("Gather", ["shape", "one"], ["width"]),
        node("Div", ["width", "two"], ["half"]),
        node("Slice", ["negated", "half", "width", "one"], ["y"]),
    ]
    proto = make_model(nodes, {"x": ("n", "w")}, constants={"one": [1], "two": [2]})
    model, results = run(proto, {"x": X}, shapes={"n": 2, "w": 6})
    assert ([kept.op for kept in model.nodes], model.folded_count) == (["Neg", "Slice"], 3)
    np.testing.assert_array_equal(results["y"], -X[:, 3:])


def test_random_numbers_are_not_folded():
    assert len(load(make_model([node("RandomNormal", [], ["y"], shape=[3])])).kernels) == 1


@pytest.mark.parametrize(
    ("changed", "opset"),
    [
        (node("Softmax", ["c"], ["y"], axis=0), 11),
        (node("Add", ["c", "pair"], ["y"], broadcast=1, axis=0), 6),
    ],
)
def test_an_older_meaning_is_not_folded_by_the_newer(changed, opset):
    proto = make_model([changed], constants={"c": counting(2, 2), "pair": counting(2)}, opset=opset)
    assert len(load(proto).kernels) == 1


@pytest.mark.parametrize(
    ("op", "constant", "attributes", "shape"),
    [
        ("ReduceSumSquare", np.ones(3, np.int32), {}, (1,)),
        ("MaxPool", counting(1, 1, 3, 4), {"kernel_shape": [2, 2], "pads": [1, 1, 0, 0]}, (1, 1, 3, 4)),
    ],
)
def test_folding_never_changes_a_type_or_a_shape(op, constant, attributes, shape):
    result = load(make_model([node(op, ["c"], ["y"], **attributes)], constants={"c": constant})).tensors["y"]
    assert (result.dtype, result.shape) == (constant.dtype, shape)


def test_a_sparse_constant_is_folded():
    parts = map(onnx.numpy_helper.from_array, (counting(2) + 5, np.array([1, 3])))
    sparse = onnx.helper.make_sparse_tensor(*parts, [2, 2])
    model = load(make_model([node("Constant", [], ["y"], sparse_value=sparse)]))
    assert model.constants["y"].tolist() == [[0, 5], [0, 6]]


def test_onnxs_domain_may_be_spelt_out():
    nodes = [node("Shape", ["x"], ["shape"], domain="ai.onnx"), node("Reshape", ["x", "shape"], ["y"])]
    proto = make_model(nodes, {"x": X.shape})
    assert load(proto).kernels == []
    assert proto.graph.node[0].domain == "ai.onnx"


def test_an_output_must_have_its_declared_type():
    with pytest.raises(ModelError, match="'y' has type float32, but the model declares int64"):
        load(make_model(RELU, {"x": X.shape}, [declared("y", X.shape, onnx.TensorProto.INT64)]))


def test_the_declarations_of_a_branch_count():
    branch = make_graph([node("Mystery", ["x"], ["a"], domain="custom")], outputs=[declared("a", ("n", 3))])
    nodes = [node("If", ["c"], ["y"], then_branch=branch, else_branch=branch)]
    proto = make_model(nodes, {"x": X.shape}, constants={"c": True})
    assert load(proto, {"n": 7}).tensors["y"].shape == (7, 3)


def test_the_first_operator_sets_have_shapes_too():
    nodes = [
        node("Relu", ["x"], ["a"], consumed_inputs=[0]),
        node("Gemm", ["a", "w", "bias"], ["b"], broadcast=1, transB=1),
        node("Concat", ["a", "b"], ["y"]),
    ]
    proto = make_model(nodes, {"x": X.shape}, constants={"w": counting(3, 6), "bias": counting(3)}, opset=1)
    del proto.opset_import[:]
    proto.ir_version = 2
    assert load(proto).tensors["y"].shape == (2, 9)


def test_the_higher_of_two_versions_of_a_domain_counts():
    proto = make_model([node("Tile", ["x", "repeats"], ["y"])], {"x": X.shape}, constants={"repeats": [2, 1]})
    proto.opset_import.add(domain="ai.onnx", version=1)
    assert load(proto).tensors["y"].shape == (4, 6)


@pytest.mark.parametrize("indices", [[1, 8], [[0, 1], [1, 2]]])
def test_a_sparse_initializer(indices):
    proto = make_model([node("Add", ["x", "w"], ["y"])], {"x": X.shape})
    parts = onnx.numpy_helper.from_array(X[0, :2], "w"), onnx.numpy_helper.from_array(np.array(indices))
    proto.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, X.shape))
    expected = X.copy()
    expected.flat[[1, 8]] += X[0, :2]
    np.testing.assert_array_equal(run(proto, {"x": X})[1]["y"], expected)


def test_a_model_deeper_than_the_stack():
    depth = 3000
    nodes = [node("Transpose" if i % 3 else "Neg", [str(i)], [str(i + 1)]) for i in range(depth)]
    model = load(make_model(nodes[::-1], {"0": X.shape}, [str(depth)]))
    assert model.graph.plan().copied_bytes == 0
    nodes[0].input[0] = str(depth)
    with pytest.raises(ModelError, match=r"cycle: .{,400} and 2,993 more$"):
        load(make_model(nodes, outputs=[str(depth)]))


def test_nodes_may_come_in_any_order():
    _, results = run(make_model([node("Neg", ["y"], ["z"]), *RELU], {"x": X.shape}, ["z"]), {"x": X})
    np.testing.assert_array_equal(results["z"], -X.clip(0))


def test_an_output_may_be_an_input_a_constant_or_another_output():
    proto = make_model([*RELU, node("Identity", ["y"], ["z"])], {"x": X.shape}, list("xcyz"), {"c": [1, 2]})
    _, results = run(proto, {"x": X})
    np.testing.assert_equal(results, {"x": X, "c": np.array([1, 2]), "y": X.clip(0), "z": X.clip(0)})


def test_unplanned_bytes_count_every_move_but_reshapes():
    nodes = [
        node("Concat", ["x", "x"], ["a"], axis=0),
        node("Flatten", ["a"], ["b"], axis=0),
        node("Split", ["b"], ["c", "y"], axis=1, num_outputs=2),
    ]
    assert load(make_model(nodes, {"x": X.shape})).unplanned_bytes == 4 * X.nbytes


def branching(first, constants):
    def branch(op):
        return make_graph([node(op, ["early"], ["inner"])], outputs=[declared("inner", X.shape)])

    nodes = [
        node("Relu", ["x"], ["early"]),
        *(node("Neg", [source], [result]) for source, result in [("x", "a"), ("a", "b"), ("b", "c")]),
        *first,
        node("If", ["condition"], ["y"], then_branch=branch("Neg"), else_branch=branch("Sqrt")),
    ]
    return make_model(nodes, {"x": X.shape}, constants=constants)


def test_a_constant_condition_picks_its_branch():
    model, results = run(branching([], {"condition": False}), {"x": X})
    assert model.kernels[-1].op == "Sqrt"
    np.testing.assert_array_equal(results["y"], np.sqrt(X.clip(0)))


def test_what_a_subgraph_captures_stays_live():
    test = [node("ReduceSum", ["c"], ["sum"], keepdims=0), node("Cast", ["sum"], ["condition"], to=9)]
    model, results = run(branching(test, {}), {"x": X})
    assert model.kernels[-1].inputs == ("condition", "early")
    np.testing.assert_array_equal(results["y"], -X.clip(0))


def test_the_moves_in_a_function_are_planned():
    proto = make_model([node("Twice", ["x"], ["y"], domain="custom")], {"x": X.shape})
    body = [node("Concat", ["a", "a"], ["b"], axis=0)]
    proto.functions.append(
        onnx.helper.make_function("custom", "Twice", ["a"], ["b"], body, proto.opset_import)
    )
    model, results = run(proto, {"x": X})
    assert model.kernels == []
    np.testing.assert_array_equal(results["y"], np.vstack([X, X]))


def test_a_foreign_operator_has_the_shape_that_the_model_declares():
    nodes = [node("Concat", ["x"], ["y"], "foreign", domain="custom")]
    model = load(make_model(nodes, {"x": ("n", 6)}, [declared("y", ("n", 9))]), {"x": (4, 6)})
    assert (model.kernels[0].op, model.tensors["y"].shape) == ("custom.Concat", (4, 9))
    with pytest.raises(
        ModelError, match=r"node 'foreign' \(custom.Concat\): the element type of its output 'y'"
    ):
        load(make_model(nodes, {"x": (4, 6)}))


def test_an_extent_that_depends_on_the_data_comes_from_the_user():
    proto = make_model([node("NonZero", ["x"], ["y"], "search")], {"x": X.shape})
    with pytest.raises(
        ModelError, match=r"'search' .* unresolved extent in shape \(2, \?\); pass --shape y="
    ):
        load(proto)
    assert load(proto, {"y": (2, 11)}).tensors["y"].shape == (2, 11)


@pytest.mark.parametrize(
    ("declaration", "shapes", "message"),
    [
        (("batch", 6), {}, r"input 'x' has an unresolved extent in shape \(batch, 6\); pass --shape batch=N"),
        ((None, 6), {}, "pass --shape x=N"),
        ((-1, 6), {}, "pass --shape x=N"),
        (None, {}, "unknown rank"),
        (("batch", 6), {"bacth": 1}, r"'bacth', which the model does not have.*\['batch'\]"),
        (("batch", 6), {"batch": -1}, "negative"),
        (("batch", 6), {"batch": (1, 2)}, "is one extent"),
        (("batch", 6), {"x": (1, 7)}, r"\(1, 7\) is given for 'x', but the model has shape \(batch, 6\)"),
        (("batch", 6), {"x": (1, 6), "batch": 2}, "but 'batch' is 2"),
    ],
)
def test_extents_must_be_resolved_and_agree(declaration, shapes, message):
    with pytest.raises(ModelError, match=message):
        load(make_model(RELU, {"x": declaration}), shapes)


@pytest.mark.parametrize(
    ("nodes", "outputs", "message"),
    [
        (
            [node("Add", ["x", "y"], ["t"], "first"), node("Neg", ["t"], ["y"], "second")],
            ["y"],
            r"cycle: node 'first' \(Add\) -> node 'second' \(Neg\) -> node 'first'",
        ),
        ([node("MatMul", ["x", "x"], ["y"], "product")], ["y"], r"node 'product' .*'x' float32 \(2, 6\)"),
        ([node("Neg", ["w"], ["y"], "neg")], ["y"], "node 'neg' .* 'w', which nothing defines"),
        (RELU * 2, ["y"], "node 'relu' .* 'y', which is defined elsewhere"),
        (RELU, ["z"], "nothing defines the output 'z'"),
        (RELU, [declared("y", (2, 7))], r"'y' has shape \(2, 6\), but the model declares shape \(2, 7\)"),
        ([node("Cast", ["x"], ["y"], "cast", to=8)], ["y"], "node 'cast' .* strings"),
        ([node("Op", ["x"], ["y"], domain="absent")], ["y"], "no operator set for the domain 'absent'"),
    ],
)
def test_a_broken_graph_is_named(nodes, outputs, message):
    with pytest.raises(ModelError, match=message):
        load(make_model(nodes, {"x": X.shape}, outputs))


def test_an_input_or_an_output_that_cannot_be_is_named():
    with pytest.raises(ModelError, match=r"the input 'x': .*too big"):
        load(make_model(RELU, {"x": (2**40, 2**40)}))
    with pytest.raises(ModelError, match="the output 'y'"):
        load(make_model([], constants={"y": np.array(["text"], object)}))


def test_every_truncation_is_noticed(tmp_path):
    proto = make_model(RELU, {"x": X.shape})
    del proto.opset_import[1:]
    whole, path = proto.SerializeToString(), tmp_path / "cut.onnx"
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ModelError, match="truncated"):
            load(path)


def test_external_data(tmp_path):
    (folder := tmp_path / "mes réseaux").mkdir()
    path, data = folder / "modèle léger.onnx", folder / "poids é.bin"
    proto = make_model([node("Add", ["x", "w"], ["y"])], {"x": X.shape}, constants={"w": X * 2})
    onnx.save(proto, path, save_as_external_data=True, location=data.name, size_threshold=0)
    np.testing.assert_array_equal(run(path, {"x": X})[1]["y"], X * 3)

    latin1 = shutil.copytree(folder, tmp_path / os.fsdecode(b"r\xe9seaux"))
    with pytest.raises(ModelError, match="only paths that are UTF-8"):
        load(latin1 / path.name)
    with pytest.raises(ModelError, match="pass the model's path"):
        load(onnx.load(path, load_external_data=False))
    data.write_bytes(data.read_bytes()[:-4])
    with pytest.raises(ModelError, match="'w'"):
        load(path)
    data.unlink()
    with pytest.raises(ModelError, match=r"the data of 'w' is in the file 'poids é\.bin'"):
        load(path)


def test_external_data_must_lie_in_the_folder_of_the_model(tmp_path):
    (tmp_path / "outside.bin").write_bytes(X.tobytes())
    proto = make_model([node("Add", ["x", "w"], ["y"])], {"x": X.shape}, constants={"w": X})
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], "../outside.bin")
    proto.graph.initializer[0].ClearField("raw_data")
    path = tmp_path / "inside/model.onnx"
    path.parent.mkdir()
    path.write_bytes(proto.SerializeToString())
    with pytest.raises(ModelError, match="cannot be read"):
        load(path)
