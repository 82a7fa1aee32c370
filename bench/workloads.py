"""The published workloads: data movement as it occurs in vision, language and imaging code.

Each is an ordinary NumPy function and so is its own oracle. `xp` is `numpy`, or a peer in NumPy's spelling.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # of whichever library runs the workload
Namespace = Any
Function = Callable[..., Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Workload:
    name: str
    family: str  # "single": one operation; "chain": several; "tiny": call overhead dominates
    dtype: str
    shapes: tuple[Shape, ...]
    fn: Function
    opencv: Function | None = None  # (cv2, *inputs), where OpenCV has a call of its own


def hw(width: int, lead: int = 2, trail: int = 0) -> list[tuple[int, int]]:
    """Pad widths for the height and width axes, which lie between `lead` and `trail` others."""
    return [(0, 0)] * lead + [(width, width)] * 2 + [(0, 0)] * trail


def permute(*axes: int) -> Function:
    return lambda xp, x: xp.transpose(x, axes)


def regroup(split: Shape, axes: Shape, merged: Shape) -> Function:
    return lambda xp, x: xp.reshape(xp.transpose(xp.reshape(x, split), axes), merged)


def concat_split_transpose(xp: Namespace, a: Array, b: Array) -> list[Array]:
    return [xp.transpose(p, (1, 0)) for p in xp.split(xp.concatenate([a, b], 0), 2, 0)]


def letterbox(xp: Namespace, image: Array) -> Array:
    boxed = xp.pad(image, [(280, 280), (0, 0), (0, 0)], constant_values=114)
    return xp.transpose(xp.flip(boxed, 2), (2, 0, 1))


def crop_mirror_to_float(xp: Namespace, image: Array) -> Array:
    return xp.astype(xp.transpose(xp.flip(image[28:1052, 448:1472], 1), (2, 0, 1)), "float32")


def focus(xp: Namespace, x: Array) -> Array:
    return xp.concatenate([x[:, :, i::2, j::2] for j in (0, 1) for i in (0, 1)], 1)


def shifted_windows(xp: Namespace, x: Array) -> Array:
    x = xp.roll(xp.pad(x, [(0, 0), (0, 6), (0, 6), (0, 0)]), (-3, -3), (1, 2))
    return regroup((4, 10, 7, 10, 7, 96), (0, 1, 3, 2, 4, 5), (400, 49, 96))(xp, x)


def channel_shuffle(xp: Namespace, a: Array, b: Array) -> list[Array]:
    shuffle = regroup((8, 2, 58, 28, 28), (0, 2, 1, 3, 4), (8, 116, 28, 28))
    return xp.split(shuffle(xp, xp.concatenate([a, b], 1)), 2, 1)


def qkv_heads(xp: Namespace, x: Array) -> list[Array]:
    q, k, v = (xp.reshape(p, (4, 512, 12, 64)) for p in xp.split(x, 3, 2))
    return [xp.transpose(q, (0, 2, 1, 3)), xp.transpose(k, (0, 2, 3, 1)), xp.transpose(v, (0, 2, 1, 3))]


def append_and_repeat_kv(xp: Namespace, past: Array, new: Array) -> Array:
    cache = xp.reshape(xp.concatenate([past, new], 2), (1, 8, 1, 1024, 128))
    return xp.reshape(xp.broadcast_to(cache, (1, 8, 4, 1024, 128)), (1, 32, 1024, 128))


def upsample_concat(xp: Namespace, low: Array, skip: Array) -> Array:
    up = xp.broadcast_to(xp.reshape(low, (1, 256, 40, 1, 40, 1)), (1, 256, 40, 2, 40, 2))
    return xp.concatenate([xp.reshape(up, (1, 256, 80, 80)), skip], 1)


def collate(xp: Namespace, *images: Array) -> Array:
    padded = [xp.pad(i, [(0, 512 - i.shape[0]), (0, 512 - i.shape[1]), (0, 0)]) for i in images]
    batch = xp.concatenate([xp.reshape(p, (1, 512, 512, 3)) for p in padded], 0)
    return xp.transpose(batch, (0, 3, 1, 2))


def pad_to_blocked(xp: Namespace, x: Array) -> Array:
    x = xp.pad(xp.pad(x, hw(1), mode="reflect"), [(0, 0), (0, 8), (0, 0), (0, 0)])
    return xp.transpose(xp.reshape(x, (4, 3, 16, 114, 114)), (0, 1, 3, 4, 2))


def detection_heads(xp: Namespace, *levels: Array) -> Array:
    rows = [regroup((1, 3, 85, -1), (0, 1, 3, 2), (1, -1, 85))(xp, x) for x in levels]
    return xp.concatenate(rows, 1)


def cv_transpose(cv2: Namespace, x: Array) -> Array:
    return cv2.transpose(x)


def cv_convert(code: str) -> Function:
    return lambda cv2, x: cv2.cvtColor(x, getattr(cv2, f"COLOR_{code}"))


def cv_planes(cv2: Namespace, x: Array) -> Array:
    planes = np.empty((x.shape[2], *x.shape[:2]), x.dtype)
    cv2.split(x, list(planes))
    return planes


def single(
    name: str, dtype: str, shapes: Sequence[Shape], fn: Function, opencv: Function | None = None
) -> Workload:
    return Workload(name, "single", dtype, tuple(shapes), fn, opencv)


def chain(name: str, dtype: str, shapes: Sequence[Shape], fn: Function) -> Workload:
    return Workload(name, "chain", dtype, tuple(shapes), fn)


def tiny(name: str, dtype: str, shapes: Sequence[Shape], fn: Function) -> Workload:
    return Workload(name, "tiny", dtype, tuple(shapes), fn)


INNER_6D = (slice(1, -2),) * 6

# fmt: off
WORKLOADS = [
    single("slice_6d", "float32", [(8, 10, 12, 14, 16, 18)], lambda xp, x: x[INNER_6D]),
    single("crop_4k_rgb", "uint8", [(2160, 3840, 3)], lambda xp, x: x[100:2000, 200:3000]),
    single("slice_step_2", "float32", [(4, 64, 112, 112)], lambda xp, x: x[:, :, ::2, ::2]),
    single("drop_alpha", "uint8", [(1080, 1920, 4)], lambda xp, x: x[:, :, :3], cv_convert("BGRA2BGR")),
    single("split_qkv", "float16", [(4, 512, 2304)], lambda xp, x: xp.split(x, 3, 2)),
    single("split_pairs", "float32", [(500_000, 6)], lambda xp, x: xp.split(x, 3, 1)),
    single("concat_channels", "float32", [(1, 64, 80, 80)] * 4, lambda xp, *x: xp.concatenate(x, 1)),
    single("concat_planes", "uint8", [(1080, 1920, 1)] * 3, lambda xp, *x: xp.concatenate(x, 2),
           lambda cv2, *x: cv2.merge(x)),
    single("concat_kv", "float16", [(4, 32, 2047, 128), (4, 32, 1, 128)],
           lambda xp, *x: xp.concatenate(x, 2)),
    single("concat_200", "float32", [(512, 8)] * 200, lambda xp, *x: xp.concatenate(x, 1)),
    single("pad_constant", "float32", [(4, 64, 56, 56)], lambda xp, x: xp.pad(x, hw(1))),
    single("pad_small_maps", "int8", [(8, 512, 14, 14)], lambda xp, x: xp.pad(x, hw(1))),
    single("pad_reflect", "float32", [(4, 64, 256, 256)], lambda xp, x: xp.pad(x, hw(3), mode="reflect")),
    single("pad_edge_rgb", "uint8", [(1080, 1920, 3)], lambda xp, x: xp.pad(x, hw(16, 0, 1), mode="edge"),
           lambda cv2, x: cv2.copyMakeBorder(x, 16, 16, 16, 16, cv2.BORDER_REPLICATE)),
    single("pad_symmetric_5d", "float16", [(2, 16, 32, 32, 32)],
           lambda xp, x: xp.pad(x, [(0, 0)] * 2 + [(2, 2)] * 3, mode="symmetric")),
    single("pad_blocked", "float32", [(3, 4, 56, 56, 16)],
           lambda xp, x: xp.pad(x, hw(2, 2, 1), mode="reflect")),
    single("broadcast_bias", "float32", [(1, 64, 1, 1)], lambda xp, x: xp.broadcast_to(x, (4, 64, 56, 56))),
    single("gray_to_rgb", "uint8", [(1080, 1920, 1)], lambda xp, x: xp.broadcast_to(x, (1080, 1920, 3)),
           cv_convert("GRAY2BGR")),
    single("transpose_4096", "float32", [(4096, 4096)], permute(1, 0), cv_transpose),
    single("transpose_bytes", "uint8", [(3000, 2000)], permute(1, 0), cv_transpose),
    single("transpose_doubles", "float64", [(250, 250)], permute(1, 0), cv_transpose),
    single("nchw_to_nhwc", "float32", [(4, 64, 56, 56)], permute(0, 2, 3, 1)),
    single("nhwc_to_nchw", "float16", [(32, 56, 56, 256)], permute(0, 3, 1, 2)),
    single("hwc_to_chw", "uint8", [(1080, 1920, 3)], permute(2, 0, 1), cv_planes),
    single("chw_to_hwc", "float32", [(3, 512, 512)], permute(1, 2, 0), lambda cv2, x: cv2.merge(list(x))),
    single("swap_heads", "float16", [(4, 512, 12, 64)], permute(0, 2, 1, 3)),
    single("reverse_6d", "float32", [(32, 15, 15, 15, 15, 32)], permute(5, 4, 3, 2, 1, 0)),
    single("bgr_to_rgb", "uint8", [(1080, 1920, 3)], lambda xp, x: xp.flip(x, 2), cv_convert("BGR2RGB")),
    single("to_nChw16c", "float32", [(4, 4, 16, 56, 56)], permute(0, 1, 3, 4, 2)),
    single("to_OIhw16i16o", "float32", [(16, 16, 16, 16, 3, 3)], permute(0, 2, 4, 5, 3, 1)),
    chain("concat_split_transpose", "int32", [(400, 1024), (600, 1024)], concat_split_transpose),
    chain("letterbox", "uint8", [(720, 1280, 3)], letterbox),
    chain("crop_mirror_to_float", "uint8", [(1080, 1920, 3)], crop_mirror_to_float),
    chain("focus", "float32", [(1, 3, 640, 640)], focus),
    chain("shifted_windows", "float32", [(4, 64, 64, 96)], shifted_windows),
    chain("channel_shuffle", "float32", [(8, 58, 28, 28)] * 2, channel_shuffle),
    chain("pixel_shuffle", "float32", [(1, 48, 180, 320)],
          regroup((1, 3, 4, 4, 180, 320), (0, 1, 4, 2, 5, 3), (1, 3, 720, 1280))),
    chain("patchify", "float32", [(8, 3, 224, 224)],
          regroup((8, 3, 14, 16, 14, 16), (0, 2, 4, 3, 5, 1), (8, 196, 768))),
    chain("qkv_heads", "float16", [(4, 512, 2304)], qkv_heads),
    chain("append_and_repeat_kv", "float16", [(1, 8, 1023, 128), (1, 8, 1, 128)], append_and_repeat_kv),
    chain("upsample_concat", "float32", [(1, 256, 40, 40), (1, 128, 80, 80)], upsample_concat),
    chain("collate", "uint8", [(512 - 23 * i, 300 + 29 * i, 3) for i in range(8)], collate),
    chain("pad_to_blocked", "float32", [(4, 40, 112, 112)], pad_to_blocked),
    chain("detection_heads", "float32", [(1, 255, s, s) for s in (80, 40, 20)], detection_heads),
    tiny("tiny_slice", "float32", [(4, 5, 6, 7, 8, 9)], lambda xp, x: x[INNER_6D]),
    tiny("tiny_pad", "float32", [(3, 16, 5, 5)], lambda xp, x: xp.pad(x, hw(1), mode="edge")),
    tiny("tiny_concat", "float32", [(8, 16)] * 3, lambda xp, *x: xp.concatenate(x, 1)),
    tiny("tiny_concat_split_transpose", "int32", [(400, 1), (600, 1)], concat_split_transpose),
]
# fmt: on
