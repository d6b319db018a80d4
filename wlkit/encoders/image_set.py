"""The bridge from images to `fit`. The centre knows no image, so the images say how to be read."""

from typing import Any

from wlkit.encoders.photos import Photos

__all__ = ["ImageSet"]


class ImageSet(Photos):
    """Images, as paths or as uint8 arrays of shape (height, width) or (height, width, 3).

    `images[3]` opens an image, upright and in RGB. `images[rows]` is another image set.

    Any method can be fitted on one. A backbone such as `network="resnet18"`, or your own module, is
    trained on the pixels, and any other model on frozen features. A `Learner`'s settings for it:

    image_size : each image is stretched to this square, or to (height, width).
    attention : give each label features of its own, by `networks.LabelAttention`.
    pretrained, freeze : see `networks.Backbone`.
    backbone_rate, attention_rate : those two parts' learning rates, each as a share of `lr`.
    attention_init : "pooling" starts it as a weighted average, and MIME's logits at the tags'
        frequencies. The papers have "random".
    flip : whether training may mirror the images.
    precision : "auto" (mixed on CUDA), "float32", "bfloat16" or "float16".
    """

    def input_kind(self, model: Any) -> Any:
        """How `model` is to take these images. `fit` asks once."""
        from wlkit.encoders import fine_tuning
        from wlkit.encoders.frozen import FrozenInput  # these need PyTorch, and data does not

        is_dense = getattr(model, "network", "linear") in ("linear", "mlp")
        if is_dense and not getattr(model, "attention", False):
            return FrozenInput()
        fine_tuning.check_settings(model)
        return fine_tuning.PixelInput(digest=self.check())
