import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "examples"))

Image = pytest.importorskip("PIL.Image")
demo = pytest.importorskip("demo")


@pytest.fixture
def run_demo(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "best_seconds", lambda call: 1.0)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["demo", *arguments])
        demo.main()
        return np.load("demo.npy")

    return run


def test_the_default_photograph(run_demo, capsys):
    pytest.importorskip("skimage")
    tensor = run_demo()
    assert (tensor.shape, tensor.dtype) == ((3, 1024, 1024), np.float32)
    assert "1 pass" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("mode", "colour", "name", "bgr"),
    [
        ("RGB", (1, 2, 3), "a picture é.png", (3, 2, 1)),
        ("L", 7, "grey.png", (7, 7, 7)),
        ("1", 1, "bilevel.png", (255, 255, 255)),
        ("P", (10, 20, 30), "palette.gif", (30, 20, 10)),
        ("RGBA", (1, 2, 3, 255), "opaque.png", (3, 2, 1)),
        ("RGBA", (1, 2, 3, 0), "transparent.png", (114, 114, 114)),
        ("CMYK", (255, 0, 0, 0), "cyan.tif", (255, 255, 0)),
    ],
)
def test_every_kind_of_pixel(run_demo, mode, colour, name, bgr):
    Image.new(mode, (30, 10), colour).save(name)
    expected = np.full((3, 32, 32), 114, np.float32)
    expected[:, 11:21, 1:31] = np.reshape(bgr, (3, 1, 1))
    np.testing.assert_array_equal(run_demo(name), expected)


def test_sixteen_bit_greys_are_scaled_not_clipped(run_demo):
    Image.fromarray(np.array([[0, 13107, 65535]], np.uint16)).save("deep.png")
    assert run_demo("deep.png")[0, 15, 14:17].tolist() == [0, 51, 255]


def test_the_camera_orientation_is_applied(run_demo):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.array([[1, 2]], np.uint8)).save("turned.png", exif=exif)
    assert run_demo("turned.png")[0, 15:17, 15].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("missing.png", "No such file"),
        (".", "directory"),
        ("notes.png", "not an image"),
        ("cut.png", "truncated"),
    ],
)
def test_unreadable_files_get_a_message(run_demo, name, reason):
    Path("notes.png").write_text("no picture")
    Image.effect_noise((64, 64), 50).save("whole.png")
    Path("cut.png").write_bytes(Path("whole.png").read_bytes()[:1000])
    with pytest.raises(SystemExit, match=reason):
        run_demo(name)
    assert not Path("demo.npy").exists()


def test_the_manual_shows_the_example_that_is_compiled():
    assert (ROOT / "examples/letterbox.cc").read_text() in (ROOT / "docs/cpp.md").read_text()
