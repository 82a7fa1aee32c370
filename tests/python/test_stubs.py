"""The type stubs say what the extension does."""

import ast
import inspect
import pickle
from pathlib import Path

import pytest

import restride as rs
from restride import _core

STUBS = {
    node.name: node
    for node in ast.parse(Path(rs.__file__).with_name("_core.pyi").read_text()).body
    if isinstance(node, ast.FunctionDef | ast.ClassDef)
}
OPERATIONS = [name for name in rs.__all__ if isinstance(getattr(rs, name), _core.Function)]


def members(name):
    return {getattr(node, "name", None) or node.target.id for node in STUBS[name].body}


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stubs_have_the_same_names():
    assert public(STUBS) == public(dir(_core))
    assert Path(rs.__file__).with_name("py.typed").exists()


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_has_the_signature_of_its_stub(name):
    parameters = STUBS[name].args
    for parameter in (*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs, parameters.kwarg):
        if parameter:
            parameter.annotation = None
    function = getattr(rs, name)
    assert inspect.signature(function) == inspect.signature(eval(f"lambda {ast.unparse(parameters)}: None"))
    assert function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", ["Tensor", "Plan", "Fused"])
def test_a_class_has_the_members_of_its_stub(name):
    assert public(members(name)) == public(dir(getattr(_core, name)))


def test_info_has_the_keys_of_its_stub():
    assert members("_Info") == set(rs.info())
