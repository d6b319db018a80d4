"""Real Jupyter in real Chromium, both on this computer."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import build
import nbformat
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
LAB = [sys.executable, "-m", "jupyterlab"]
NO_UPDATES = [
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
PATIENCE = int(os.environ.get("WLKIT_BROWSER_SECONDS", 240)) * 1000
expect.set_options(timeout=PATIENCE)


@contextmanager
def open_lab(folder, notebook, chromium, height=1400, command=LAB):
    """Start `command` in `folder`, and give a page that shows `notebook` with its kernel ready."""
    settings = folder / ".jupyter/config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    route = f"lab/workspaces/{secrets.token_hex(4)}/tree/{notebook}"  # with no other tab open
    with open_page([*command, *NO_UPDATES], folder, route, chromium, height) as page:
        page.get_by_text("| Idle").wait_for()
        yield page


@contextmanager
def open_page(command, folder, route, chromium, height):
    token, home = secrets.token_hex(), folder / ".jupyter"
    home.mkdir(exist_ok=True)
    folders = {
        f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={_free_port()}",  # two servers that start together would both take 8888
        f"--IdentityProvider.token={token}",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [*command, *options], cwd=folder, env=os.environ | folders, stderr=log
        )
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            page = browser.new_page(viewport={"width": 1500, "height": height})
            page.set_default_timeout(PATIENCE)
            page.goto(f"{_address(home, server)}{route}?token={token}")
            yield page
            browser.close()
    finally:
        server.terminate()
        server.wait(60)


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


def run_and_save(page, path):
    """Run all, and check in the saved notebook that each cell ran with no error or warning."""
    before = path.read_bytes()
    run_all(page)
    page.get_by_text("| Busy").wait_for()
    for _ in range(200):
        page.wait_for_timeout(3000)
        if page.get_by_text("| Idle").count():
            page.keyboard.press("Control+s")
            page.wait_for_timeout(2000)
            saved = json.loads(content := path.read_bytes())
            cells = [cell for cell in saved["cells"] if cell["cell_type"] == "code"]
            outputs = [output for cell in cells for output in cell["outputs"]]
            assert not [o for o in outputs if "evalue" in o or _is_warning(o)]
            if content != before and all(cell["execution_count"] for cell in cells):
                return saved
    raise TimeoutError(f"{path.name} did not finish.")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _is_warning(output):
    return output.get("name") == "stderr" and "Warning" in "".join(output["text"])


def _address(home, server):
    for _ in range(1200):
        if found := re.search(r"http://127\.0\.0\.1:\d+/", (home / "log").read_text()):
            return found[0]
        if server.poll() is not None:
            break
        time.sleep(0.1)
    raise TimeoutError(f"Jupyter did not start:\n{(home / 'log').read_text()}")


def write_notebook(path, *cells):
    cells = [nbformat.v4.new_code_cell(code) for code in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=build.METADATA), path)
    return path.name


def run_cell(page, code):
    """Type `code` into a new cell at the end, and run it."""
    cells = page.locator(".jp-CodeCell")
    count = cells.count()
    page.locator(".jp-Notebook-footer").click()
    cells.nth(count).get_by_role("textbox").fill(code)
    cells.nth(count).get_by_role("textbox").press("Control+Enter")
    return cells.nth(count).locator(".jp-OutputArea")
