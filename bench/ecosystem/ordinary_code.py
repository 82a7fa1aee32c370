"""Code as a user of PyTorch or NumPy writes it. Nothing here knows of restride."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

CROP, BORDER = 208, 8
WINDOW, SHIFT = 7, 3
PATCH = 32


def collate(samples: list[tuple[Any, int]], rng: Any) -> tuple[Any, Any]:
    """Decoded HWC uint8 images to a planar float batch, with a random crop and mirror for each."""
    images = []
    for image, _ in samples:
        top, left = (rng.randint(0, extent - CROP) for extent in image.shape[:2])
        image = image[top : top + CROP, left : left + CROP]
        if rng.random() < 0.5:
            image = image.flip(1)
        images.append(F.pad(image, (0, 0, BORDER, BORDER, BORDER, BORDER)))
    batch = torch.stack(images).permute(0, 3, 1, 2).contiguous().float()
    return batch, torch.tensor([label for _, label in samples])


def shifted_windows(x: Any) -> Any:
    """Swin's cyclic shift and window partition."""
    batch, height, width, channels = x.shape
    x = torch.roll(x, shifts=(-SHIFT, -SHIFT), dims=(1, 2))
    x = x.view(batch, height // WINDOW, WINDOW, width // WINDOW, WINDOW, channels)
    return x.permute(0, 1, 3, 2, 4, 5).contiguous().view(-1, WINDOW * WINDOW, channels)


def volume_patches(volume: Any) -> Any:
    """A DHWC scan to channels-first cubes, after mirroring it up to a whole number of them."""
    padded = np.pad(volume, [(0, -extent % PATCH) for extent in volume.shape[:3]] + [(0, 0)], mode="reflect")
    d, h, w = (extent // PATCH for extent in padded.shape[:3])
    cubes = padded.reshape(d, PATCH, h, PATCH, w, PATCH, -1).transpose(0, 2, 4, 6, 1, 3, 5)
    return cubes.reshape(d * h * w, -1, PATCH, PATCH, PATCH)
