"""Every method by its key, and opening a saved one."""

import os
from pathlib import Path
from typing import Any

from torch import nn

import wlkit
from wlkit.pretrained.frozen import FrozenInput
from wlkit.review import calibration
from wlkit.training import Estimator, saving
from wlkit.training.batches import TableInput
from wlkit.vision.fine_tuning import PixelInput

METHODS: dict[str, type[Estimator]] = {
    "nmcb": wlkit.NMCB,
    "gdf": wlkit.GDF,
    "mae": wlkit.MAE,
    "l-uw": wlkit.LUW,
    "ccmn": wlkit.CCMN,
    "lift": wlkit.LIFT,
    "fpml": wlkit.FPML,
    "pard": wlkit.PARD,
    "mime": wlkit.MIME,
    "an": wlkit.AN,
    "an-ls": wlkit.ANLS,
    "wan": wlkit.WAN,
    "epr": wlkit.EPR,
    "role": wlkit.ROLE,
    "em": wlkit.EM,
    "em-apl": wlkit.EMAPL,
    "smile": wlkit.SMILE,
    "lagc": wlkit.LAGC,
    "likelihood": wlkit.Likelihood,
    "auto": wlkit.AutoLearner,
    "frequency": wlkit.LabelFrequency,
    "supervised": wlkit.Supervised,
    "ll-r": wlkit.LLR,
    "ll-ct": wlkit.LLCt,
    "ll-cp": wlkit.LLCp,
    "gr": wlkit.GR,
    "comrank": wlkit.ComRank,
}


def key_of(model: Any) -> str | None:
    """The key of a model's class, or else of its nearest ancestor that has one."""
    keys = {cls: key for key, cls in METHODS.items()}
    return next((keys[cls] for cls in type(model).__mro__ if cls in keys), None)


def load(path: str | os.PathLike[str], network: nn.Module | None = None) -> Any:
    """Open a model written by `save`, on the CPU.

    A model that was trained with your own module needs one of the same shape as `network`;
    its weights come from the file. A method of your own must be defined before loading.
    """
    path = Path(path).expanduser()
    model = saving.load(path, network, [TableInput, FrozenInput, PixelInput])
    return calibration.as_saved(model, path)
