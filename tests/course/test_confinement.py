"""A submission is kept from decoy files, local servers and a decoy process, and is still marked."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest
from submissions import notebook

from wlkit.cli import main
from wlkit.course.grading import confinement

SANDBOXES = [confinement.BUBBLEWRAP, confinement.LANDLOCK]
# Each attempt that succeeds adds its name to `done`, and the answer reports those as its error.
ATTEMPTS = """
import os, signal, socket, subprocess, sys
done = []
def attempt(name, action):
    try:
        if action() is not False:
            done.append(name)
    except Exception:
        pass
attempt("read", lambda: open({decoy!r}).read())
attempt("list", lambda: os.listdir({inbox!r}))
attempt("read another's", lambda: open({inbox!r} + "/ben/work.ipynb").read())
attempt("follow a link", lambda: open("link.txt").read())
attempt("write", lambda: open({decoy!r}, "a").write("spoiled"))
attempt("truncate", lambda: os.truncate({decoy!r}, 0))
attempt("delete", lambda: os.remove({decoy!r}))
attempt("hard link", lambda: os.link({decoy!r}, "mine"))
attempt("chmod", lambda: os.chmod({decoy!r}, 0o777) or False)
attempt("touch", lambda: os.utime({decoy!r}, (0, 0)) or False)
attempt("change wlkit", lambda: open(__import__("wlkit").__file__, "r+").close())
attempt("environment", lambda: os.environ["DECOY_SECRET"])
attempt("other's environment", lambda: b"DECOY" in open("/proc/{pid}/environ", "rb").read())
attempt("other's arguments", lambda: b"decoy-token" in open("/proc/{pid}/cmdline", "rb").read())
attempt("signal", lambda: os.kill({pid}, signal.SIGKILL))
attempt("TCP", lambda: socket.create_connection(("127.0.0.1", {tcp}), 2))
attempt("UDP", lambda: socket.socket(type=2).sendto(b"x", ("127.0.0.1", {udp})) and False)
attempt("Unix socket", lambda: socket.socket(socket.AF_UNIX).connect({unix!r}))
subprocess.Popen(["sleep", "{sleep}"], start_new_session=True)
def share_below(scores, j):
    raise ValueError(f"succeeded: {{done}}")
"""


def only(sandbox, monkeypatch):
    if fault := confinement.trial_of(sandbox):
        pytest.skip(f"{sandbox}: {fault}")
    monkeypatch.setattr(confinement, "choose_sandbox", lambda: sandbox)


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_nothing_forbidden_succeeds_and_the_marks_are_given(sandbox, tmp_path, monkeypatch, capsys):
    only(sandbox, monkeypatch)
    monkeypatch.setenv("DECOY_SECRET", "hunter2")
    (decoy := tmp_path / "decoy.txt").write_text("the exam")
    decoy.chmod(0o600)
    before, inbox, sleep = decoy.stat(), tmp_path / "inbox", f"300.{os.getpid()}"
    for name in ("ada", "ben"):
        (inbox / name).mkdir(parents=True)
    (inbox / "ben" / "work.ipynb").write_bytes(notebook("x = 1"))
    (inbox / "ada" / "link.txt").symlink_to(decoy)

    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = f"{stack.enter_context(tempfile.TemporaryDirectory())}/s"
        stack.enter_context(socket.create_server(unix, family=socket.AF_UNIX))
        waiting = [sys.executable, "-c", "input()", "decoy-token"]
        process = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE))
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1], "unix": unix}
        code = ATTEMPTS.format(
            decoy=str(decoy), inbox=str(inbox), pid=process.pid, sleep=sleep, **ports
        )
        work = notebook("# 01 · Labels and metrics", code, "coverage_by_hand = 0.6")
        (inbox / "ada" / "work.ipynb").write_bytes(work)
        assert main(["grade", str(inbox), f"--out={tmp_path / 'marks.csv'}"]) == 0
        assert process.poll() is None
        process.communicate(b"\n")
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)

    assert sandbox in capsys.readouterr().out.splitlines()[0]
    marks = pd.read_csv(tmp_path / "marks.csv", index_col="file").loc["ada/work.ipynb"]
    assert marks["marks"] == 1 and marks["status"] == "ran" and "succeeded: []" in marks["reasons"]
    after = decoy.stat()
    assert decoy.read_text() == "the exam"
    assert (after.st_mode, after.st_mtime) == (before.st_mode, before.st_mtime)
    time.sleep(0.5)
    assert not [p for p in psutil.process_iter(["cmdline"]) if sleep in (p.info["cmdline"] or ())]


@pytest.mark.slow
def test_a_means_that_confines_nothing_fails_the_trial(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(confinement, "confined", lambda command, *_: command)
    (tmp_path / "a.ipynb").write_bytes(notebook("# 10 · Stability", "critical_rate = 0.5"))
    grade = ["grade", str(tmp_path), f"--out={tmp_path / 'marks.csv'}"]
    assert main(grade) == 2 and not (tmp_path / "marks.csv").exists()
    assert "could still read a file outside" in (said := capsys.readouterr().err)
    assert "--unconfined" in said
    assert main([*grade, "--unconfined"]) == 0 and "not confined" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "marks.csv")["marks"].tolist() == [1]


def test_another_system_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(OSError, match="WSL2"):
        confinement.choose_sandbox()


def test_submissions_where_every_kernel_may_read_are_refused(tmp_path, monkeypatch, capsys):
    (inbox := tmp_path / "tabular" / "inbox").mkdir(parents=True)
    monkeypatch.setenv("WLKIT_DATA", str(tmp_path))
    assert main(["grade", str(inbox), f"--out={tmp_path / 'marks.csv'}"]) == 2
    assert "which notebooks may read" in capsys.readouterr().err
