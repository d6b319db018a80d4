"""LAGC's strong view of an image. The weak view is the image, mirrored half of the time."""

import torch
from torch import Tensor


def strong(images: Tensor) -> Tensor:
    """Cutout, two RandAugment steps, colour jitter and greyscale, drawn afresh for each image.

    `images` are uint8, of shape (batch, 3, height, width). The draws come from PyTorch's
    generator, which the training loop seeds.
    """
    from torchvision.transforms import v2  # of the extra `images`

    change = v2.Compose(
        [
            v2.RandomErasing(p=1, scale=(0.2, 0.25), ratio=(1, 1), value=127),
            v2.RandAugment(num_ops=2, magnitude=9),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
            v2.RandomGrayscale(p=0.2),
        ]
    )
    return torch.stack([change(image) for image in images])
