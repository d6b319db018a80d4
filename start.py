"""Install wlkit into .venv, and open the course. It needs only Python.

    python start.py              open lesson 00 in JupyterLab
    python start.py test         add the developers' tools, and run the tests

Further arguments go to JupyterLab or to pytest. Only the first run needs the network.
"""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "wlkit-installed.txt"
OLDEST_PYTHON = (3, 11)
LONGEST_WINDOWS_PATH = 97  # the packages' own paths take the rest of Windows' 259 characters
FOR_LESSONS = "lab,images"
FOR_TESTS = f"{FOR_LESSONS},pretrained,site,dev"


def install(extras: str) -> None:
    """Install these extras, unless that has been done for this folder and these requirements."""
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text().startswith(f"{version} {extras}"):
        return
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit(
            "This Python is built for Intel Macs, and pip has no PyTorch for those that is new "
            "enough. On an Apple-silicon Mac, install an arm64 Python. On an Intel Mac, use Colab; "
            "docs/installing.md says how."
        )
    print("Installing into .venv. PyTorch is large, so this takes some minutes, once.", flush=True)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt", clear=not PYTHON.exists())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not make {VENV}: {error}\nOn Debian or Ubuntu, install python3-venv.")
    if subprocess.call([str(PYTHON), "-m", "pip", "install", "-e", f".[{extras}]"], cwd=ROOT):
        if sys.platform == "win32" and len(str(ROOT)) > LONGEST_WINDOWS_PATH:
            sys.exit(
                f"The installation failed. This folder's path has {len(str(ROOT))} characters, "
                "which makes some of PyTorch's paths too long for Windows. Move it to a short "
                "one, such as C:\\wlkit, then run this again."
            )
        sys.exit(
            "The installation failed; pip's reason is above. Check the network and the free disk "
            "space (up to 7 GB on Linux), then run this again."
        )
    STAMP.write_text(f"{version} {extras}")


def main(arguments: list) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if arguments and arguments[0] != "test" and not arguments[0].startswith("-"):
        sys.exit(f"Unknown command {arguments[0]!r}.\n\n{__doc__}")
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"wlkit needs Python 3.11 or newer; this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install(FOR_TESTS)
        command, folder = ["pytest", *arguments[1:]], ROOT
    else:
        install(FOR_LESSONS)
        command, folder = ["jupyterlab", "00_start_here.ipynb", *arguments], ROOT / "notebooks"
    # As if .venv were activated, so that Jupyter prefers its kernel to any other of the user's.
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = dict(os.environ, PATH=path, VIRTUAL_ENV=str(VENV), JUPYTER_PREFER_ENV_PATH="1")
    child = subprocess.Popen([str(PYTHON), "-m", *command], cwd=folder, env=environment)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:  # the child gets it too, and decides whether to stop
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
