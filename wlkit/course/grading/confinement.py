"""Keeping a submission in its own folder, by whichever sandbox of the system passes a test."""

import os
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import matplotlib

import wlkit
from wlkit._util.files import DATA
from wlkit.datasets.downloads import data_folders

BUBBLEWRAP, LANDLOCK = "bubblewrap", "Landlock and seccomp"
SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/usr/local/lib", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime"),
)
PACKAGE = Path(wlkit.__file__).resolve().parent
LONGEST_FOLDER = 60  # characters, since a socket's whole path may have about 100
SETTINGS = {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "WLKIT_OFFLINE": "1", "PIP_NO_INDEX": "1"}
PASSED_ON = ("LANG", "LC_ALL", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
TRIAL = """
import os, socket, sys
decoy, port = sys.argv[1], int(sys.argv[2])
open("own file", "w").close()
for name, attempt in {
    "read a file outside": lambda: open(decoy),
    "write a file outside": lambda: open(decoy, "r+"),
    "use the network": lambda: socket.create_connection(("127.0.0.1", port), 5),
}.items():
    try:
        attempt()
        sys.exit("a program could still " + name)
    except OSError:
        pass
"""


def choose_sandbox() -> str:
    """The first that keeps a trial program from a decoy file and a local server."""
    reasons = []
    if sys.platform == "linux":
        for sandbox in (BUBBLEWRAP, LANDLOCK):
            if not (fault := trial_of(sandbox)):
                return sandbox
            reasons.append(f"{sandbox}: {fault}")
    raise OSError(
        "The notebooks cannot be confined on this computer"
        + (f" ({'; '.join(reasons)}). Install bubblewrap, or mark" if reasons else ". Mark")
        + " on Linux 6.2 or newer: in WSL2, in a virtual machine, or in a recent Docker Desktop "
        "with wlkit installed in the image. --unconfined runs them with all your rights instead."
    )


def trial_of(sandbox: str) -> str:
    """What went wrong, if anything did."""
    with own_folder() as folder, own_folder() as outside:
        (decoy := outside / "decoy").touch()
        with socket.create_server(("127.0.0.1", 0)) as server:
            trial = [sys.executable, "-c", TRIAL, str(decoy), str(server.getsockname()[1])]
            try:
                done = subprocess.run(
                    confined(trial, sandbox, folder, folder),
                    cwd=folder,
                    env=environment(folder),
                    capture_output=True,
                    text=True,
                )
            except FileNotFoundError:
                return "it is not installed"
    return (done.stderr.strip().splitlines() or ["it failed"])[-1] if done.returncode else ""


def confined(command: list[str], sandbox: str | None, folder: Path, start_in: Path) -> list[str]:
    """`command`, which may then write only in `folder`, and read only that and the software."""
    if sandbox == LANDLOCK:
        script = Path(__file__).with_name("landlock.py")
        return [sys.executable, "-I", str(script), str(folder), *readable(), "--", *command]
    if sandbox == BUBBLEWRAP:
        options = ["--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
        options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        options += ["--remount-ro", "/proc"]
        for path in readable():
            options += ["--ro-bind", path, path]
        options += ["--bind", str(folder), str(folder), "--chdir", str(start_in)]
        return [shutil.which("bwrap") or "bwrap", *options, *command]
    return command


def readable() -> list[str]:
    """The system's programs, Python and its packages, wlkit, and the benchmarks' tables."""
    paths: list[str | Path] = [*SYSTEM, PACKAGE, DATA, *_package_folders()]
    for prefix in (sys.prefix, sys.base_prefix):
        paths += [Path(prefix, part) for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")]
    paths += [Path(sys.executable).resolve(), *_benchmarks()]
    return [str(path) for path in dict.fromkeys(map(Path, paths)) if path.exists()]


def check_hidden(paths: Iterable[Path]) -> None:
    """Refuse submissions or marks that lie where every kernel may read."""
    for path in paths:
        for folder in readable():
            if path.resolve().is_relative_to(Path(folder).resolve()):
                raise ValueError(f"{path} is in {folder}, which notebooks may read. Move it.")


def environment(folder: Path) -> dict[str, str]:
    """A short list of variables, with every place for writing inside `folder`."""
    variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ} | SETTINGS
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "IPYTHONDIR", "MPLCONFIGDIR"):
        variables[name] = str(folder)
    variables["USER"] = "student"
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    # An editable installation would have to list the whole checkout, so it is linked instead.
    packages = folder / "packages" if os.name == "posix" else PACKAGE.parent
    variables["PYTHONPATH"] = os.pathsep.join([str(packages), *_package_folders()])
    if benchmarks := _benchmarks():
        variables["WLKIT_DATA"] = str(benchmarks[0].parent)
    return variables


@contextmanager
def own_folder() -> Iterator[Path]:
    is_too_long = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="wlkit-", dir="/tmp" if is_too_long else None)).resolve()
    try:
        if os.name == "posix":
            (folder / "packages").mkdir()
            (folder / "packages" / "wlkit").symlink_to(PACKAGE)
        for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):  # slow to make again
            shutil.copy(fonts, folder)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def kill_group(group: int | None) -> None:
    if group and sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


def _package_folders() -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return [folder for folder in sys.path if folder in folders]


def _benchmarks() -> list[Path]:
    return [root.resolve() / "tabular" for root in data_folders() if (root / "tabular").is_dir()]
