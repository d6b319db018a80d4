"""Empty environments and fresh wheels, outside the checkout."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-4000:]
    return result.stdout


@contextmanager
def empty_environment(python=sys.executable):
    """Give its folder of programs. With PyTorch it takes gigabytes, so it is removed afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        run(python, "-m", "venv", folder)
        yield Path(folder, "Scripts" if sys.platform == "win32" else "bin")


def build_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("wlkit-*.whl"))
