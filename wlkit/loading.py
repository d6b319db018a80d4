"""Opening a saved model, of any method and with any calibration."""

import os
from pathlib import Path
from typing import Any

from torch import nn

import wlkit
from wlkit.training import saving, tensor_files
from wlkit.training.inputs import TableInput, TensorInput


def load(path: str | os.PathLike[str], network: nn.Module | None = None) -> Any:
    """Open a model written by `save`, on the CPU.

    A model that was trained with your own module needs one of the same shape as `network`;
    its weights come from the file. A method of your own must be defined before loading.

    Examples
    --------
    >>> import wlkit
    >>> train, test = wlkit.datasets.discs(300).split(random_state=0)
    >>> weak = wlkit.labels.single_positive(train.Y, random_state=0)
    >>> model = wlkit.AN().fit(train.X, weak)
    >>> model.save("model.safetensors")
    >>> wlkit.load("model.safetensors").predict(test.X).shape
    (60, 3)
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Give the path that was given to save.")
    header, tensors = tensor_files.read(path, "model", saving.FORMAT_VERSION)
    try:
        getattr(wlkit, header["method"].removeprefix("wlkit."), None)  # which imports its class
        kind = _kind_of_input(header["learned"].get("input_", "table"))
        model = saving.restored(header, tensors, kind, network)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{path} is damaged, or its method's class has changed since it was saved "
            f"({error!r}). Use another copy, or the class as it was."
        ) from error
    if "calibration" not in header:
        return model
    from wlkit.review import calibration

    return calibration.restored(model, header["calibration"], path)


def _kind_of_input(name: str) -> TableInput:
    if name in ("table", "tensors"):
        return TableInput() if name == "table" else TensorInput()
    from wlkit.encoders.fine_tuning import PixelInput
    from wlkit.encoders.frozen import FrozenInput

    return {"photos": FrozenInput, "pixels": PixelInput}[name]()
