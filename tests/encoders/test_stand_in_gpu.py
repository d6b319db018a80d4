"""The GPU's code path, with no GPU. The checks are in on_the_stand_in.py."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from torch.utils import backend_registration


@pytest.mark.slow
@pytest.mark.skipif(
    not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this PyTorch cannot have a device that is written in Python",
)
def test_no_tensor_is_on_the_wrong_device_and_no_step_waits():
    checks = Path(__file__).with_name("on_the_stand_in.py")
    command = [sys.executable, "-m", "pytest", checks, "-q", "--tb=short"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-20_000:] + result.stderr
