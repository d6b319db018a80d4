"""How much memory this process has needed."""

import sys
from pathlib import Path

import psutil

STATUS = Path("/proc/self/status")


def peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # where getrusage starts from the peak of the parent process
        _, _, after = STATUS.read_text().partition("VmHWM:")
        if after:  # gVisor, in which some hosted notebooks run, has no such line
            return 1024 * int(after.split()[0])
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
