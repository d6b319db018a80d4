"""Pretrained networks for images, through timm."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from wlkit._util.checks import check_choice

# timm may change what a bare name means, so these two are pinned.
WEIGHTS = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}
FREEZES = ("not-even-norms", "nothing", "early", "all")
Pretrained = bool | str | os.PathLike[str]


class Backbone(nn.Module):
    """Map pixels from 0 to 1, (batch, 3, H, W), to features of shape (batch, channels, h, w).

    Parameters
    ----------
    name : a timm model, such as "resnet18" or "resnet50".
    pretrained : True downloads its weights once; a path reads them from a safetensors file.
    freeze : "nothing", "early" (the stem and the first stage) or "all". Each of these leaves
        pretrained batch normalisation as it is, so that small batches do no harm.
        "not-even-norms" trains that too. Random weights are frozen only by "all".
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: Pretrained = True, freeze: str = "early") -> None:
        super().__init__()
        check_choice("freeze", freeze, FREEZES)
        timm = _timm()
        self.model = _create(name, pretrained)
        for statistic in ("mean", "std"):
            values = torch.tensor(self.model.pretrained_cfg[statistic])[:, None, None]
            self.register_buffer(statistic, values)
        self.fixed_norms = freeze == "all" or (bool(pretrained) and freeze != "not-even-norms")
        self.model.requires_grad_(freeze != "all")
        if pretrained and freeze == "early":
            stages = timm.models.group_parameters(self.model, self.model.group_matcher(coarse=True))
            for parameter in (*stages.get(0, ()), *stages.get(1, ())):
                self.model.get_parameter(parameter).requires_grad_(False)
        for norm in self._fixed_norms():
            norm.requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.model.forward_features((pixels - self.mean) / self.std)
        if features.ndim == 3:  # a transformer's patches, after its class tokens
            patches = features[:, getattr(self.model, "num_prefix_tokens", 0) :]
            return patches.mT.unflatten(2, (round(patches.shape[1] ** 0.5), -1))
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
    return name in WEIGHTS or (find_spec("timm") is not None and _timm().is_model(name))


def check_backbone(name: Any) -> None:
    if not isinstance(name, str) or not (name in WEIGHTS or _timm().is_model(name)):
        raise ValueError(
            f"{name!r} is not a backbone. Give 'resnet18', 'resnet50', or another name from "
            "timm.list_models(pretrained=True)."
        )


def _create(name: str, pretrained: Pretrained) -> Any:
    check_backbone(name)
    options: dict[str, Any] = {"pretrained": bool(pretrained), "num_classes": 0}
    if isinstance(pretrained, str | os.PathLike):
        file = Path(pretrained).expanduser()
        if file.suffix != ".safetensors" or not file.is_file():
            raise ValueError(f"pretrained must be True, False or a .safetensors file; got {file}.")
        options["pretrained_cfg_overlay"] = {"file": str(file)}
    full_name = WEIGHTS.get(name, name)
    try:
        return _timm().create_model(full_name, **options)
    except Exception as error:  # the hub's client has many errors of its own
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
