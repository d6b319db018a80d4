"""Real JupyterLab in real Chromium, both on this computer."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def open_lab(folder, notebook, chromium, height=1400):
    """Serve `folder`, and give a page that shows `notebook` with its kernel ready."""
    token, home = secrets.token_hex(), folder / ".jupyter"
    settings = home / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    folders = {
        f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=os.environ | folders,
            stderr=log,
        )
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            page = browser.new_page(viewport={"width": 1500, "height": height})
            page.set_default_timeout(240_000)
            page.goto(f"{_address(home, server)}lab/tree/{notebook}?token={token}")
            page.get_by_text("| Idle").wait_for()
            yield page
            browser.close()
    finally:
        server.terminate()
        server.wait(60)


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


def _address(home, server):
    for _ in range(600):
        for path in home.glob("runtime/jpserver-*.json"):
            if server.poll() is None and "is running at" in (home / "log").read_text():
                return json.loads(path.read_text())["url"]
        time.sleep(0.1)
    raise TimeoutError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")
