"""Putting a built site in its folder, over an earlier one, and over nothing that a person made."""

import hashlib
import json
import shutil
from pathlib import Path

from wlkit._util.files import replacing

MANIFEST, VERSION = ".wlkit-site.json", 1


def publish(built: Path, folder: Path) -> None:
    new, earlier = _digests(built), _earlier(folder)
    there = _digests(folder, only={*new, *earlier})
    for name, digest in there.items():
        if name in new and digest not in (new[name], earlier.get(name)):
            raise FileExistsError(
                f"{folder / name} exists, and may hold someone's work. Give another folder."
            )
    for name, digest in there.items():
        if name not in new and digest == earlier[name]:
            (folder / name).unlink()
    shutil.copytree(built, folder, dirs_exist_ok=True)
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps({"version": VERSION, "files": new}), encoding="utf-8")


def _digests(folder: Path, only: set[str] | None = None) -> dict[str, str]:
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in files.items()
        if only is None or name in only
    }


def _earlier(folder: Path) -> dict[str, str]:
    """The files that the last build wrote here. Without its list, none is taken to be ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return dict(manifest["files"]) if manifest["version"] == VERSION else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
