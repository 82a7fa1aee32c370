"""`restride plan`."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from onnx_models import counting, make_model, node, onnx

from restride._command import main

AWKWARD = "</script><img src=x onerror=\"document.title='ran'\"><!-- $style \x1b[31m é"


@pytest.fixture
def path(tmp_path):
    """Two kernels side by side in a concat, a transpose that compact kernels need copied, and a lookup."""
    nodes = [
        node("Relu", ["x"], ["a"]),
        node("Neg", ["x"], [AWKWARD]),
        node("Concat", ["a", AWKWARD], ["joined"], "join", axis=1),
        node("Abs", ["joined"], ["sizes"]),
        node("Transpose", ["sizes"], ["turned"], AWKWARD, perm=[0, 2, 1]),
        node("ArgMax", ["turned"], ["indices"]),
        node("Gather", ["x", "indices"], ["y"], "lookup"),
    ]
    path = tmp_path / "un modèle.onnx"
    onnx.save(make_model(nodes, {"x": ("batch", 4, "width")}), path)
    return path


@pytest.fixture
def plan(path, capsys):
    def run(*options):
        assert main(["plan", str(path), "--shape", "x=1,4,16", *map(str, options)]) == 0
        return capsys.readouterr().out

    return run


def test_the_summary(plan):
    summary = plan()
    assert summary.startswith("un modèle.onnx: 5 kernels with compact strides, 2 movement nodes")
    assert re.search(r"before +1\.00 KiB.*\n.*after +512 B +50\.0%", summary)
    assert re.search(r"1 copy remains.*\n +512 B .* \(Transpose\)\n +.*strides", summary)
    assert "stays a kernel" in summary
    assert "lookup (Gather): its input 'indices' is computed at run time" in summary
    assert "\x1b" not in summary


def test_the_json(plan):
    report = json.loads(plan("--json"))
    assert (report["format_version"], report["unplanned_bytes"], report["copied_bytes"]) == (1, 1024, 512)
    assert report["arena_bytes"] == report["peak_live_bytes"] == 1536
    assert [(copy["node"], copy["op"], copy["bytes"]) for copy in report["copies"]] == [
        (AWKWARD, "Transpose", 512)
    ]
    tensors = {tensor["name"]: tensor for tensor in report["tensors"]}
    assert [tensors[name]["memory"] for name in ("x", "a", "y")] == ["input", "arena", "output"]
    assert tensors["a"]["offset"] == tensors["joined"]["offset"] == tensors[AWKWARD]["offset"] - 256
    assert report["tensors"][tensors["a"]["parent"]] == tensors["joined"]
    assert [step["op"] for step in report["steps"]] == ["Relu", "Neg", "Abs", None, "ArgMax", "Gather"]


@pytest.mark.parametrize(("strides", "copied"), [("compact", 512), ("inner", 512), ("any", 0)])
def test_strides(plan, strides, copied):
    assert json.loads(plan("--json", "--strides", strides))["copied_bytes"] == copied


@pytest.mark.parametrize("shapes", [["batch=2", "width=3"], ["batch=2,width=3"], ["x=2,4,3"], ["x=2x4x3"]])
def test_shapes(path, capsys, shapes):
    assert main(["plan", str(path), "--json", *(f"--shape={shape}" for shape in shapes)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["tensors"][report["inputs"][0]]["shape"] == [2, 4, 3]


@pytest.mark.parametrize("shape", ["batch", "batch=one", "batch=-1", "=1"])
def test_a_malformed_shape(path, capsys, shape):
    with pytest.raises(SystemExit, match="2"):
        main(["plan", str(path), "--shape", shape])
    assert "neither like batch=1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["un modèle.onnx", "--html", "page.html"], "unresolved extent.*--shape batch=N --shape width=N"),
        (["absent.onnx"], "absent.onnx: No such file"),
        (["."], "Is a directory"),
        (["page.html"], "page.html: the file is not an ONNX model"),
        (
            ["un modèle.onnx", "--shape=x=1,4,2", "--html", "absent/page.html"],
            "absent/page.html: No such file",
        ),
        (["un modèle.onnx", "--shape=x=1,4,2", "--html", "un modèle.onnx"], "would overwrite the model"),
        (["un modèle.onnx", f"--shape=x={2**40},4,{2**40}"], "too big"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(path.parent)
    path.with_name("page.html").write_text("an earlier page")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert main(["plan", *arguments]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert re.fullmatch(f"restride: .*({message}).*\n", err)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize(("error", "status"), [(OSError(28, "No space left"), 1), (KeyboardInterrupt(), 130)])
def test_a_page_that_fails_halfway_leaves_the_earlier_one(path, monkeypatch, error, status):
    def fail(_):
        raise error

    page = path.with_name("page.html")
    page.write_text("an earlier page")
    monkeypatch.setattr(os, "fsync", fail)
    assert main(["plan", str(path), "--shape=x=1,4,2", "--html", str(page)]) == status
    assert page.read_text() == "an earlier page"
    assert set(path.parent.iterdir()) == {path, page}


def test_a_page_spares_the_weights_and_follows_no_loop_of_links(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = make_model([node("Add", ["x", "w"], ["y"])], {"x": (2,)}, constants={"w": counting(2)})
    onnx.save(model, "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    os.symlink("loop", "loop")
    for page, message in ("weights", "would overwrite"), ("loop", "loop: Too many levels"):
        assert main(["plan", "model.onnx", "--html", page]) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "weights").read_bytes() == counting(2).tobytes()


def test_a_page_keeps_the_permissions_of_the_one_that_it_replaces(plan, tmp_path):
    page = tmp_path / "page.html"
    page.touch(0o600)
    plan("--html", page)
    assert (page.stat().st_mode & 0o777, page.read_text()[:2]) == (0o600, "<!")


def test_without_onnx_the_error_names_the_extra(path):
    script = "import runpy, sys; sys.modules['onnx'] = None; runpy.run_module('restride')"
    done = subprocess.run([sys.executable, "-c", script, "plan", path], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "restride: reading ONNX needs the package onnx: pip install 'restride[onnx]'\n"


def test_the_page_holds_the_report_and_loads_nothing(plan, tmp_path):
    report = json.loads(plan("--json", "--html", tmp_path / "carte mémoire.html"))
    page = (tmp_path / "carte mémoire.html").read_text("utf-8")
    data = re.search(r'type="application/json">([^<]*)</script>', page)[1]
    assert json.loads(data) == {"title": "un modèle.onnx", **report}
    assert not re.search(r"src=|href=|url\((?!#)|//\w", page.replace(data, ""))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_draws_the_page_and_shows_names_as_text(plan, tmp_path):
    page = tmp_path / "page.html"
    plan("--html", page)
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", "--headless", *as_root, *offline, f"--user-data-dir={tmp_path / 'profile'}"]
    no_buses = os.environ | dict.fromkeys(
        ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], "disabled:"
    )
    dom = subprocess.check_output(
        [*command, "--dump-dom", page.as_uri()], encoding="utf-8", env=no_buses, timeout=120
    )
    assert "<title>un modèle.onnx: memory map</title>" in dom
    assert len(re.findall(r'<rect [^>]*class="tensor view', dom)) >= 2
    assert len(re.findall(r'<rect [^>]*class="tensor +copied', dom)) == 1
    assert f'<td class="long">{html.escape(AWKWARD, quote=False)}</td>' in dom
    assert "<img" not in dom
