from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manual_shows_the_c_example_that_is_compiled():
    assert (ROOT / "examples/c/letterbox.c").read_text() in (ROOT / "docs/c.md").read_text()
