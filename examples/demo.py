"""Turns a photograph into a network's input: padded to a square, channels flipped, planar, float."""

import argparse
import functools
import importlib.resources
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

import restride as rs

GREY = 114


def letterbox(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Plain NumPy. `rs.fuse(letterbox)` runs the same code as one pass."""
    height, width, _ = image.shape
    side = max(height, width) + -max(height, width) % 32  # detectors want a multiple of 32
    top, left = (side - height) // 2, (side - width) // 2
    widths = ((top, side - height - top), (left, side - width - left), (0, 0))
    boxed = np.pad(image, widths, constant_values=GREY)
    return boxed[..., ::-1].transpose(2, 0, 1).astype(np.float32)


def numpy_letterbox(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    # `astype` keeps the memory order of its input, so NumPy's result is not planar yet.
    return np.ascontiguousarray(letterbox(image))


def load_rgb(path: Path) -> NDArray[np.uint8]:
    """Upright 8-bit RGB, with anything transparent laid on grey."""
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith(("I", "F")):  # deep greyscale, which `convert` would clip at 255
        levels = np.nan_to_num(np.asarray(image, np.float64), posinf=0).clip(min=0)
        image = Image.fromarray((levels * 255 / (levels.max() or 1)).round().astype(np.uint8))
    background = Image.new("RGBA", image.size, (GREY,) * 3)
    return np.asarray(Image.alpha_composite(background, image.convert("RGBA")).convert("RGB"))


def best_seconds(call: Callable[[], object]) -> float:
    """The fastest of the calls that fit in about half a second."""
    count = int(0.5 / timeit.timeit(call, number=1))
    return min(timeit.repeat(call, number=1, repeat=min(max(count, 3), 1000)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="by default, a photograph from scikit-image")
    parser.add_argument("--output", type=Path, default=Path("demo.npy"), help="where to save the tensor")
    args = parser.parse_args()

    path = args.image or Path(str(importlib.resources.files("skimage") / "data" / "hubble_deep_field.jpg"))
    try:
        image = load_rgb(path)
    except UnidentifiedImageError:
        raise SystemExit(f"demo: {path} is not an image that Pillow can read") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise SystemExit(f"demo: cannot read {path}: {getattr(error, 'strerror', None) or error}") from None

    fused = rs.fuse(letterbox)
    tensor = fused(image)
    if not np.array_equal(tensor, numpy_letterbox(image)):
        raise SystemExit("demo: restride's result differs from NumPy's")
    try:
        with args.output.open("wb") as file:
            np.save(file, tensor)
    except OSError as error:
        raise SystemExit(f"demo: cannot write {args.output}: {error.strerror}") from None

    print(f"{path.name}: uint8 {image.shape} -> float32 {tensor.shape}")
    print(f"The result equals NumPy's, and is saved as {args.output}.")
    print(f"\n{rs.plan(letterbox, image).explain()}\n")
    numpy_time = best_seconds(functools.partial(numpy_letterbox, image))
    our_time = best_seconds(functools.partial(fused, image))
    copy_time = best_seconds(functools.partial(np.copyto, np.empty_like(tensor), tensor))
    print(f"NumPy       {numpy_time * 1e3:9.3f} ms")
    print(f"restride    {our_time * 1e3:9.3f} ms  {numpy_time / our_time:.1f}x NumPy's speed")
    print(f"plain copy  {copy_time * 1e3:9.3f} ms  of the {tensor.nbytes / 1e6:.1f} MB result, on one thread")


if __name__ == "__main__":
    main()
