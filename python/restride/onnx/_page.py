"""A report as one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from restride.onnx._report import Report


def page(title: str, report: Report) -> str:
    """The model's names reach the page only as JSON, which the script shows only as text."""
    parts = files("restride.onnx") / "page"
    script = "\n".join((parts / name).read_text("utf-8") for name in ("dom.js", "map.js", "page.js"))
    return Template((parts / "page.html").read_text("utf-8")).substitute(
        style=(parts / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Within a script element, "<" alone can end the data or start a comment.
        report=json.dumps({"title": title, **report}, separators=(",", ":")).replace("<", r"\u003c"),
    )
