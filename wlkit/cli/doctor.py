"""`wlkit doctor`. Packages are tried in other processes, so it works when they are broken."""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from wlkit import __version__
from wlkit._util.files import cache_folder

Finding = tuple[str, str, str]  # a subject, what was found, and a remedy if it is a problem
EXTRAS = {
    "jupyterlab": "lab",
    "timm": "images",
    "torchvision": "images",
    "sentence-transformers": "pretrained",
    "distributed": "cluster",
    "myst-nb": "site",
}
TRIALS = {
    "training": (
        "import torch, wlkit; wlkit.AN(epochs=1).fit([[0], [1]] * 9, [[1, 0], [0, 1]] * 9); "
        "print('works; PyTorch', torch.__version__, 'with CUDA', torch.version.cuda)",
        "Reinstall the package that the error names, or start from an empty environment.",
    ),
    "sliders": (
        "import wlkit.widgets; print('load')",
        "Reinstall ipywidgets and matplotlib, then restart Jupyter.",
    ),
}
IMAGES = "import torchvision, timm; print('load')", "Reinstall torch and torchvision together."
LEAST_GIGABYTES = 2


def doctor() -> int:
    """Print the report, and return 1 if it found a problem."""
    remedies = []
    for subject, found, remedy in findings():
        print(_private(f"{'!' if remedy else ' '} {subject:15} {found}"), flush=True)
        if remedy:
            remedies.append(_private(f"- {subject}: {remedy}"))
    print("\nTo do:" if remedies else "\nNo problem found.", *remedies, sep="\n")
    return int(bool(remedies))


def findings() -> Iterator[Finding]:
    yield "wlkit", f"{__version__} in {Path(__file__).parents[1]}", ""
    yield "Python", f"{platform.python_version()} at {sys.executable}", ""
    yield "system", f"{platform.platform()}, {os.cpu_count()} cores", ""
    yield from _packages()
    trials = TRIALS | ({"images": IMAGES} if _version("torchvision") and _version("timm") else {})
    for subject, (code, remedy) in trials.items():
        yield _try(subject, code, remedy)
    yield from _gpus()
    yield from _kernel()
    yield from _folders()


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _packages() -> Iterator[Finding]:
    listed = metadata.requires("wlkit") if _version("wlkit") else None
    for need in map(Requirement, listed or ()):
        if need.marker is None:
            version = _version(need.name)
            fits = version is not None and need.specifier.contains(version, prereleases=True)
            yield need.name, version or "missing", "" if fits else f'python -m pip install "{need}"'
    for package, extra in EXTRAS.items():
        yield package, _version(package) or f"not installed; only the extra `{extra}` needs it", ""


def _try(subject: str, code: str, remedy: str) -> Finding:
    try:
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=180)
    except subprocess.TimeoutExpired:
        return subject, "no answer in three minutes", "Close other programs, and try again."
    said = (result.stderr if result.returncode else result.stdout).decode(errors="replace").strip()
    last = said.splitlines()[-1] if said else f"Python died with code {result.returncode}"
    return subject, last, remedy if result.returncode else ""


def _gpus() -> Iterator[Finding]:
    code = "import json, wlkit._util.gpu_check as check; print(json.dumps(check.findings()))"
    _, answer, remedy = _try("GPU", code, "Reinstall PyTorch, or the GPU's driver.")
    if remedy:
        yield "GPU", answer, remedy
    else:
        yield from json.loads(answer)


def _kernel() -> Iterator[Finding]:
    if not _version("jupyterlab"):
        return
    from jupyter_client.kernelspec import KernelSpecManager

    remedy = "python -m ipykernel install --user, so that notebooks use this Python."
    try:
        program = KernelSpecManager().get_kernel_spec("python3").argv[0]
    except (KeyError, IndexError, ValueError):
        yield "Jupyter kernel", "none is usable", remedy
        return
    ours = not os.path.isabs(program) or Path(program).parent == Path(sys.executable).parent
    yield "Jupyter kernel", program, "" if ours else remedy


def _folders() -> Iterator[Finding]:
    data = os.environ.get("WLKIT_DATA")
    is_lost = data and not Path(data).expanduser().is_dir()
    remedy = "It is not a folder. Correct or unset it."
    yield "WLKIT_DATA", data or "not set", remedy if is_lost else ""
    for name in ("WLKIT_KEEP", "WLKIT_OFFLINE"):
        yield name, os.environ.get(name) or "not set", ""
    remedy = "Set WLKIT_CACHE to a folder with room, in which you may write."
    try:
        (cache := cache_folder()).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
        free = shutil.disk_usage(cache).free / 1e9
    except OSError as error:
        yield "cache", str(error), remedy
    else:
        yield "cache", f"{cache}, {free:.0f} GB free", remedy if free < LEAST_GIGABYTES else ""


def _private(line: str) -> str:
    """The report is for pasting, so leave out the name of the user's folder."""
    home = os.path.expanduser("~")
    return line.replace(home, "~") if len(home) > 1 else line
