"""The GPU workloads. Each is several times the size of an H100's L2 cache."""

from workloads import (
    INNER_6D,
    Array,
    Namespace,
    chain,
    concat_split_transpose,
    focus,
    hw,
    permute,
    regroup,
    single,
)


def letterbox_batch(xp: Namespace, images: Array) -> Array:
    boxed = xp.pad(images, [(0, 0), (280, 280), (0, 0), (0, 0)], constant_values=114)
    return xp.transpose(xp.flip(boxed, 3), (0, 3, 1, 2))


def shifted_windows(xp: Namespace, x: Array) -> Array:
    x = xp.roll(xp.pad(x, [(0, 0), (0, 6), (0, 6), (0, 0)]), (-3, -3), (1, 2))
    return regroup((-1, 10, 7, 10, 7, 96), (0, 1, 3, 2, 4, 5), (-1, 49, 96))(xp, x)


def channel_shuffle(xp: Namespace, a: Array, b: Array) -> list[Array]:
    shuffle = regroup((-1, 2, 58, 28, 28), (0, 2, 1, 3, 4), (-1, 116, 28, 28))
    return xp.split(shuffle(xp, xp.concatenate([a, b], 1)), 2, 1)


def qkv_heads(xp: Namespace, x: Array) -> list[Array]:
    parts = (xp.reshape(part, (16, 2048, 16, 64)) for part in xp.split(x, 3, 2))
    orders = [(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)]
    return [xp.transpose(part, order) for part, order in zip(parts, orders, strict=True)]


def join_shared_key(xp: Namespace, key: Array, shared: Array) -> Array:
    return xp.concatenate([key, xp.broadcast_to(shared, (4096, 128, 64))], 2)


def causal_video_pad(xp: Namespace, cached: Array, frames: Array) -> Array:
    return xp.transpose(xp.pad(xp.concatenate([cached, frames], 2), hw(1, 3)), (0, 2, 3, 4, 1))


def detection_heads(xp: Namespace, *levels: Array) -> Array:
    anchors_last = regroup((64, 3, 85, -1), (0, 1, 3, 2), (64, -1, 85))
    return xp.concatenate([anchors_last(xp, x) for x in levels], 1)


FRAMES = (32, 1080, 1920)

# fmt: off
WORKLOADS = [
    single("slice_6d", "float32", [(24, 20, 22, 24, 16, 18)], lambda xp, x: x[INNER_6D]),
    single("split_pairs", "float32", [(10_000_000, 6)], lambda xp, x: xp.split(x, 3, 1)),
    single("concat_planes", "uint8", [(*FRAMES, 1)] * 3, lambda xp, *x: xp.concatenate(x, 3)),
    single("concat_kv", "float16", [(16, 32, 2047, 128), (16, 32, 1, 128)],
           lambda xp, *x: xp.concatenate(x, 2)),
    single("pad_constant", "float16", [(512, 64, 56, 56)], lambda xp, x: xp.pad(x, hw(1))),
    single("pad_reflect", "float32", [(16, 64, 256, 256)], lambda xp, x: xp.pad(x, hw(3), mode="reflect")),
    single("pad_edge_rgb", "uint8", [(*FRAMES, 3)], lambda xp, x: xp.pad(x, hw(5, 1, 1), mode="edge")),
    single("transpose_8192", "float32", [(8192, 8192)], permute(1, 0)),
    single("transpose_bytes", "uint8", [(32768, 8192)], permute(1, 0)),
    single("transpose_odd", "float16", [(10001, 12003)], permute(1, 0)),
    single("nhwc_to_nchw", "float16", [(128, 56, 56, 256)], permute(0, 3, 1, 2)),
    single("hwc_to_chw", "uint8", [(*FRAMES, 3)], permute(0, 3, 1, 2)),
    single("swap_heads", "float16", [(32, 2048, 32, 64)], permute(0, 2, 1, 3)),
    single("reverse_6d", "float32", [(32, 15, 15, 15, 15, 32)], permute(5, 4, 3, 2, 1, 0)),
    single("to_nChw16c", "int8", [(1024, 4, 16, 56, 56)], permute(0, 1, 3, 4, 2)),
    chain("concat_split_transpose", "int32", [(4000, 6000), (6000, 6000)], concat_split_transpose),
    chain("letterbox", "uint8", [(64, 720, 1280, 3)], letterbox_batch),
    chain("focus", "float16", [(96, 3, 640, 640)], focus),
    chain("shifted_windows", "float16", [(256, 64, 64, 96)], shifted_windows),
    chain("channel_shuffle", "float16", [(1024, 58, 28, 28)] * 2, channel_shuffle),
    chain("pixel_shuffle", "float16", [(32, 48, 180, 320)],
          regroup((32, 3, 4, 4, 180, 320), (0, 1, 4, 2, 5, 3), (32, 3, 720, 1280))),
    chain("qkv_heads", "float16", [(16, 2048, 3072)], qkv_heads),
    chain("join_shared_key", "float16", [(4096, 128, 128), (4096, 1, 64)], join_shared_key),
    chain("causal_video_pad", "float16", [(1, 96, 2, 352, 640), (1, 96, 4, 352, 640)], causal_video_pad),
    chain("detection_heads", "float16", [(64, 255, s, s) for s in (80, 40, 20)], detection_heads),
]
# fmt: on
