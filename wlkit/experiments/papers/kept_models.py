"""The first trial's models on an image set, in the folder `models` of a reproduction.

A run saves its model under its key, in `models/runs`. The one that the table reports then moves to
`models/DATASET-METHOD.safetensors`. A model that it displaces moves back, so none is lost.
"""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wlkit._util.files import check_replaceable, make_folder, rename, replacing
from wlkit.training import saving, tensor_files

NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*%]')


def path_of(folder: Path, dataset: str, method: str) -> Path:
    name = NOT_IN_A_FILE_NAME.sub(lambda found: f"%{ord(found[0]):02X}", f"{dataset}-{method}")
    return folder / f"{name}.safetensors"


def check_is_ours(path: Path) -> None:
    check_replaceable(path, "a model that `reproduce` saved", lambda file: bool(_run_of(file)))


def save(model: Any, folder: Path, key: str) -> None:
    """The file does not name the run's checkpoint, so the loaded model can be fitted afresh."""
    model.set_params(checkpoint=None)
    model._state.settings["checkpoint"] = None
    saving.save(model, _by_key(folder, key), run=key)


def give_names(folder: Path, chosen: Mapping[Path, str | None]) -> list[Path]:
    """Put each run's model at its path, and return the paths whose model is not here."""
    for path, key in chosen.items():
        if path.is_file() and path.stat().st_size and (holds := _run_of(path)) != key:
            make_folder(_by_key(folder, holds).parent)
            rename(path, _by_key(folder, holds))
    for path, key in chosen.items():
        if key and _by_key(folder, key).is_file():
            rename(_by_key(folder, key), path)
        elif key and not path.exists():
            _copy_from_another_name(folder, key, path)
    return [path for path, key in chosen.items() if key and not path.exists()]


def _copy_from_another_name(folder: Path, key: str, path: Path) -> None:
    for other in folder.glob("[!.]*.safetensors"):
        if _run_of(other) == key:
            with replacing(path) as scratch:
                shutil.copyfile(other, scratch)
            return


def _by_key(folder: Path, key: str) -> Path:
    return folder / "runs" / f"{key}.safetensors"


def _run_of(path: Path) -> str:
    """The key of the run that saved this file. It is empty for any other file."""
    try:
        key = tensor_files.read_header(path, "model", saving.FORMAT_VERSION).get("run", "")
    except ValueError:
        return ""
    return key if str(key).isalnum() else ""
