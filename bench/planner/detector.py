"""A one-stage detector in the style of YOLO: split-and-concatenate stages, pyramid pooling, and a neck that
upsamples and joins three scales."""

import torch
from torch import Tensor, nn


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.SiLU()
    )


class Stage(nn.Module):
    """Halves the channels, runs one half through residual blocks, and joins every intermediate result."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1) -> None:
        super().__init__()
        half = outputs // 2
        self.enter = conv(inputs, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )
        self.leave = conv((2 + depth) * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.enter(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]))
        return self.leave(torch.cat(parts, 1))


class PyramidPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = conv(channels, channels // 2)
        self.leave = conv(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.enter(x)]
        for _ in range(3):
            parts.append(nn.functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.leave(torch.cat(parts, 1))


class Head(nn.Module):
    """Four box distances and a score for each class, at each position of one scale."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.boxes = nn.Sequential(conv(channels, 64, 3), nn.Conv2d(64, 4, 1))
        self.scores = nn.Sequential(conv(channels, classes, 3), nn.Conv2d(classes, classes, 1))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.boxes(x), self.scores(x)], 1).flatten(2)


class Detector(nn.Module):
    def __init__(self, width: int = 16, classes: int = 80) -> None:
        super().__init__()
        w = width
        self.classes = classes
        self.to_stride8 = nn.Sequential(
            *(conv(3, w, 3, 2), conv(w, 2 * w, 3, 2), Stage(2 * w, 2 * w)),
            *(conv(2 * w, 4 * w, 3, 2), Stage(4 * w, 4 * w, 2)),
        )
        self.to_stride16 = nn.Sequential(conv(4 * w, 8 * w, 3, 2), Stage(8 * w, 8 * w, 2))
        self.to_stride32 = nn.Sequential(
            conv(8 * w, 16 * w, 3, 2), Stage(16 * w, 16 * w), PyramidPooling(16 * w)
        )
        self.upsample = nn.Upsample(scale_factor=2)
        self.up16, self.up8 = Stage(24 * w, 8 * w), Stage(12 * w, 4 * w)
        self.shrink8, self.shrink16 = conv(4 * w, 4 * w, 3, 2), conv(8 * w, 8 * w, 3, 2)
        self.down16, self.down32 = Stage(12 * w, 8 * w), Stage(24 * w, 16 * w)
        self.heads = nn.ModuleList(Head(channels, classes) for channels in (4 * w, 8 * w, 16 * w))

    def forward(self, image: Tensor) -> Tensor:
        x8 = self.to_stride8(image)
        x16 = self.to_stride16(x8)
        x32 = self.to_stride32(x16)

        x16 = self.up16(torch.cat([self.upsample(x32), x16], 1))
        x8 = self.up8(torch.cat([self.upsample(x16), x8], 1))
        x16 = self.down16(torch.cat([self.shrink8(x8), x16], 1))
        x32 = self.down32(torch.cat([self.shrink16(x16), x32], 1))

        found = torch.cat([head(x) for head, x in zip(self.heads, (x8, x16, x32), strict=True)], 2)
        near, far, scores = found.split([2, 2, self.classes], 1)
        return torch.cat([(far - near) / 2, far + near, scores.sigmoid()], 1)
