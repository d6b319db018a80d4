"""Pretrained networks for images, through timm."""

import math
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from wlkit._util.checks import check_choice

# timm may change what a bare name means, so these two are pinned.
WEIGHTS = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}
TINY = "tiny-cnn"
FREEZES = ("not-even-norms", "nothing", "early", "all")
Pretrained = bool | str | os.PathLike[str]


class Backbone(nn.Module):
    """Map pixels from 0 to 1, (batch, 3, H, W), to features of shape (batch, channels, h, w).

    Parameters
    ----------
    name : a timm model, such as "resnet18" or "resnet50"; or "tiny-cnn", which has no
        pretrained weights.
    pretrained : True downloads its weights once; a path reads them from a safetensors file.
    freeze : "nothing", "early" (the stem and the first stage) or "all". Each of these leaves
        pretrained batch normalisation as it is, so that small batches do no harm.
        "not-even-norms" trains that too. Random weights are frozen only by "all".
    image_size : (height, width), for a model that is built for one size, as transformers are.
    """

    model: Any
    mean: Tensor
    std: Tensor

    def __init__(
        self,
        name: str,
        pretrained: Pretrained = True,
        freeze: str = "early",
        image_size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__()
        check_choice("freeze", freeze, FREEZES)
        if name == TINY:
            self.model, pretrained = TinyCNN(), False
        else:
            self.model = _create(name, pretrained, image_size)
        for statistic in ("mean", "std"):
            values = torch.tensor(self.model.pretrained_cfg[statistic])[:, None, None]
            self.register_buffer(statistic, values)
        self.fixed_norms = freeze == "all" or (bool(pretrained) and freeze != "not-even-norms")
        self.model.requires_grad_(freeze != "all")
        if pretrained and freeze == "early":
            matcher = self.model.group_matcher(coarse=True)
            stages = _timm().models.group_parameters(self.model, matcher)
            for parameter in (*stages.get(0, ()), *stages.get(1, ())):
                self.model.get_parameter(parameter).requires_grad_(False)
        for norm in self._fixed_norms():
            norm.requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.model.forward_features((pixels - self.mean) / self.std)
        if features.ndim == 3:  # a transformer's patches, after its class tokens
            patches = features[:, getattr(self.model, "num_prefix_tokens", 0) :]
            return patches.mT.unflatten(2, _grid(patches.shape[1], *pixels.shape[2:]))
        channels_last = getattr(self.model, "output_fmt", None) == "NHWC"
        return features.permute(0, 3, 1, 2) if channels_last else features

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for norm in self._fixed_norms():
            norm.eval()
        return self

    def _fixed_norms(self) -> list[nn.Module]:
        return [m for m in self.modules() if self.fixed_norms and isinstance(m, nn.BatchNorm2d)]


def is_backbone(name: Any) -> bool:
    """Whether this names a network for images. Without timm, only the pinned names are known."""
    if not isinstance(name, str) or "/" in name:
        return False
    return name in (TINY, *WEIGHTS) or (find_spec("timm") is not None and _timm().is_model(name))


def check_backbone(name: Any) -> None:
    if isinstance(name, str) and "/" in name:
        raise ValueError(
            f"{name!r} is not a name from timm, so it cannot be fine-tuned. The hub's encoders "
            "give frozen features, as the backbone of extract_features or AutoLearner."
        )
    if not isinstance(name, str) or not (name in (TINY, *WEIGHTS) or _timm().is_model(name)):
        raise ValueError(
            f"{name!r} is not a backbone. Give 'resnet18', 'resnet50', or another name from "
            "timm.list_models(pretrained=True)."
        )


def _grid(patches: int, height: int, width: int) -> tuple[int, int]:
    """The rows and columns of so many patches that come nearest to the image's shape."""
    grids = [(rows, patches // rows) for rows in range(1, patches + 1) if patches % rows == 0]
    return min(grids, key=lambda grid: abs(math.log(grid[0] / grid[1] * width / height)))


@torch.no_grad()
def _must_be_built_for(name: str, size: tuple[int, int]) -> bool:
    """Whether the model, as timm usually builds it, refuses images of this size."""
    about = _timm().get_pretrained_cfg(name.partition(".")[0])
    if about is None or not about.fixed_input_size:
        return False
    with torch.random.fork_rng([]):
        model = _timm().create_model(name, num_classes=0).eval()
    try:
        model.forward_features(torch.zeros(1, 3, *size))
    except (AssertionError, RuntimeError):
        return True
    return False


def _create(name: str, pretrained: Pretrained, image_size: tuple[int, int] | None) -> Any:
    check_backbone(name)
    options: dict[str, Any] = {"pretrained": bool(pretrained), "num_classes": 0}
    if image_size and _must_be_built_for(name, image_size):
        options["img_size"] = image_size  # timm resamples the position embeddings to suit
    if isinstance(pretrained, str | os.PathLike):
        file = Path(pretrained).expanduser()
        if file.suffix != ".safetensors" or not file.is_file():
            raise ValueError(f"pretrained must be True, False or a .safetensors file; got {file}.")
        options["pretrained_cfg_overlay"] = {"file": str(file)}
    full_name = WEIGHTS.get(name, name)
    try:
        return _timm().create_model(full_name, **options)
    except Exception as error:  # the hub's client has many errors of its own
        if "img_size" in options and isinstance(error, AssertionError | RuntimeError | TypeError):
            raise ValueError(
                f"timm cannot build {name} for images of {image_size} pixels ({str(error)[:200]}). "
                "Give the image_size that it was trained at, or another backbone."
            ) from error
        raise OSError(
            f"Could not get the weights of {full_name} ({str(error)[:200]}). Check the name and "
            f"the connection, or fetch model.safetensors from https://huggingface.co/timm/"
            f"{full_name} and give its path as `pretrained`."
        ) from error


def _timm() -> Any:
    try:
        import timm
    except ImportError:
        raise ValueError("A backbone needs timm. Install wlkit's extra `images`.") from None
    return timm


# A backbone that trains from scratch in seconds on a CPU, for lessons and trials.


class TinyCNN(nn.Module):
    """Three convolutions. A place has 48 features, and stands for 8 × 8 pixels.

    It has the two members of a timm model that `Backbone` uses.
    """

    pretrained_cfg: ClassVar[dict[str, Any]] = {
        "architecture": "tiny-cnn",
        "mean": (0.5, 0.5, 0.5),
        "std": (0.25, 0.25, 0.25),
    }

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, stride=4), nn.BatchNorm2d(16), nn.ReLU()),
            *(nn.Conv2d(16, 48, 4, stride=2, padding=1), nn.BatchNorm2d(48), nn.ReLU()),
            *(nn.Conv2d(48, 48, 1), nn.BatchNorm2d(48), nn.ReLU()),
        )

    def forward_features(self, pixels: Tensor) -> Tensor:
        return self.layers(pixels)
