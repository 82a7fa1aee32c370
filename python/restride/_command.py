"""The command `restride`."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import re
import secrets
import shutil
import signal
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from restride import __version__
from restride._ports import Strides


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.stdout.write(_plan(options))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except ModuleNotFoundError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename or 'standard output'}: {error.strerror}")
    except (ValueError, TypeError, OverflowError) as error:
        return _fail(f"{options.model}: {error}")
    except MemoryError:
        return _fail(f"{options.model}: its constants do not fit in memory")
    return 0


def _printable(text: str) -> str:
    """Names come from the model, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _fail(message: str) -> int:
    print(f"restride: {_printable(message.strip())}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="restride", description="Moves tensors at memory speed, or not at all."
    )
    parser.add_argument("--version", action="version", version=f"restride {__version__}")
    about = "Plan the memory of an ONNX model: which moves become views, which copies remain, and the arena."
    plan = parser.add_subparsers(dest="command", required=True).add_parser(
        "plan", help=about, description=about
    )
    plan.add_argument("model", type=Path, metavar="MODEL.onnx")
    plan.add_argument(
        "--shape",
        type=_shapes,
        action="extend",
        default=[],
        metavar="NAME=EXTENTS",
        help="a symbolic extent (batch=1) or the shape of a tensor (image=1,3,224,224); may be repeated",
    )
    plan.add_argument(
        "--strides",
        choices=get_args(Strides),
        default="compact",
        help="what the kernels accept: dense tensors (the default), any strides but the innermost, or any",
    )
    plan.add_argument("--json", action="store_true", help="print the whole plan as JSON, and not the summary")
    plan.add_argument("--html", type=Path, metavar="PAGE.html", help="also write the memory map as one page")
    return parser


def _shapes(text: str) -> list[tuple[str, tuple[int, ...]]]:
    shapes = []
    for item in re.split(r"(?<=\d),(?=[^,=]+=)", text):  # batch=1,length=128
        found = re.fullmatch(r"(.+)=((?:[0-9]+(?:[,x][0-9]+)*)?)", item, re.DOTALL)
        if not found:
            raise argparse.ArgumentTypeError(f"{item!r} is neither like batch=1 nor like image=1,3,224,224")
        shapes.append((found[1], tuple(map(int, re.findall("[0-9]+", found[2])))))
    return shapes


def _plan(options: argparse.Namespace) -> str:
    from restride.onnx import load, report
    from restride.onnx._page import page
    from restride.onnx._summary import summary

    model = load(options.model, dict(options.shape), options.strides)
    if options.html and options.html.exists() and any(map(options.html.samefile, model.files)):
        raise ValueError("--html would overwrite the model or its external data")
    data = report(model, model.graph.plan())
    if options.html:
        _write_whole(options.html, page(options.model.name, data))
    if options.json:
        return json.dumps(data) + "\n"
    return "".join(f"{_printable(line)}\n" for line in summary(options.model.name, data))


def _write_whole(path: Path, text: str) -> None:
    try:
        with contextlib.suppress(FileNotFoundError):
            if not stat.S_ISREG(path.stat().st_mode):  # a pipe or a device cannot be replaced
                path.write_text(text, "utf-8")
                return
        target = path.resolve()
        partial = target.with_name(f".restride-{secrets.token_hex(8)}.partial")
        try:
            with partial.open("x", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
