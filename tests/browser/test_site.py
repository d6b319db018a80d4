"""`wlkit course --site`, built once and then read in Chromium from its folder."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from explorers import assert_it_shows_pythons_numbers, drag, made
from lab import QUIET
from playground import Playground
from playwright.sync_api import expect, sync_playwright

from wlkit.cli import main
from wlkit.course import lessons, site
from wlkit.course.site import publishing

COURSE = lessons.lessons()
PHONE = {"width": 375, "height": 700}


def build(folder, *options):
    command = [sys.executable, "-m", "wlkit", "course", folder, "--site", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), "it must build without a warning"


def pages_of(folder):
    return [path for path in sorted(folder.rglob("*.html")) if "_static" not in path.parts]


def broken_links(folder):
    soups = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in pages_of(folder)}
    ids = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in soups.items()}
    for path, soup in soups.items():
        for tag in soup.select("a[href], link[href], [src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.scheme in ("https", "data"):
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if not target.is_file() or (
                link.fragment and unquote(link.fragment) not in ids[target]
            ):
                yield path.name, link.geturl()


def read_every_page(page, folder):
    for path in pages_of(folder):
        page.goto(path.as_uri())
        formulas = page.locator("article .math").count()
        if formulas:
            expect(page.locator("article .math mjx-container")).to_have_count(formulas)
        assert not page.locator("mjx-merror, mjx-mtext[style*=red]").count(), path.name
        prose = page.locator("article :is(p, td, th)").evaluate_all(
            """all => all.map(tag => {
                const copy = tag.cloneNode(true);
                for (const part of copy.querySelectorAll("code, .math")) part.remove();
                return copy.textContent;
            })"""
        )
        assert not [text for text in prose if re.search(r"\$|\\[a-z]{2}|\*\*|\]\(", text)], (
            path.name
        )
        expect(page.locator(".wlkit-playground:not(.phone)")).to_have_count(0)  # it takes a frame
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path.name


def find_the_way_on_a_phone(page, folder):
    page.goto((folder / "docs" / "methods.html").as_uri())
    box = page.locator("article table").first.bounding_box()
    assert box["x"] + box["width"] <= PHONE["width"]
    page.locator("button.primary-toggle:visible").click()
    page.locator("a:visible", has_text="07 · MIME").click()
    expect(page.locator("article h1")).to_contain_text("MIME")


def search(page, folder):
    page.set_viewport_size({"width": 1300, "height": 800})
    page.goto((folder / "index.html").as_uri())
    expect(page.locator("button.search-button__button:visible")).to_have_count(1)
    page.locator("button.search-button__button:visible").click()
    page.keyboard.type("Natarajan")
    page.keyboard.press("Enter")
    page.locator("ul.search a[href*='08_natarajan']").first.click()
    expect(page.locator("article h1")).to_contain_text("Natarajan dimension")
    page.goto(f"{(folder / 'search.html').as_uri()}?q=swiss+trees")
    expect(page.locator("ul.search a[href*='17_a_real']").first).to_be_visible()
    for method in ("AN", "MIME"):
        page.goto(f"{(folder / 'search.html').as_uri()}?q={method}")
        expect(page.locator("ul.search a[href*='05_single']").first).to_be_visible()
        expect(page.locator(".search-summary")).to_contain_text("finished")
        assert not page.locator("ul.search a[href*='table-']").count()


def look_at_a_figure_in_the_dark(page, folder):
    page.emulate_media(color_scheme="dark")
    page.goto((folder / "notebooks" / "05_single_positives.html").as_uri())
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    figures = page.locator(".cell_output img")
    assert not [alt for alt in figures.evaluate_all("a => a.map(i => i.alt)") if ".png" in alt]
    width = figures.first.bounding_box()["width"]
    figures.first.click()
    assert figures.first.bounding_box()["width"] > 1.4 * width
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def use_a_lesson(page, folder):
    name = "07_mime.ipynb"
    page.goto((folder / "notebooks" / name).with_suffix(".html").as_uri())
    assert "wlkit-not-uploaded" not in page.content()

    solution = page.locator(".tag_hide-cell").first
    expect(solution.locator("pre")).to_be_hidden()
    solution.get_by_text("Show the solution").click()
    expect(solution.locator("pre")).to_contain_text("gain_as_probability = 1")

    choice = page.locator(".wlkit-quiz details").first
    choice.locator("summary").click()
    expect(choice.locator("strong")).to_be_visible()

    page.get_by_text("This playground trains in your browser").scroll_into_view_if_needed()
    (playground := Playground(page)).settled("promotion", 100)
    assert playground.root.evaluate("tag => tag.scrollWidth <= tag.clientWidth")
    picture = playground.drawing()
    playground["seed"].press("End")
    playground.settled("seed=19", 100)
    assert playground.drawing() != picture
    link = playground.root.get_by_role("link", name="Lesson 05").evaluate("link => link.href")
    assert link == (folder / "notebooks" / "05_single_positives.html").as_uri()

    with page.expect_download() as download:
        page.get_by_text("Download this notebook").click()
    assert download.value.suggested_filename == name
    assert json.loads(Path(download.value.path()).read_bytes()) == COURSE[name]


def drag_every_explorer(page, folder):
    """Those that train nothing give the same numbers on any computer."""
    for name, lesson in COURSE.items():
        if calls := re.findall(r"widgets\.(\w+_explorer)\(", str(lesson)):
            page.goto((folder / "notebooks" / name).with_suffix(".html").as_uri())
            expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0)
            for call, root in zip(calls, page.locator(".wlkit-explorer").all(), strict=True):
                swaps = {c: 1 for c in made("swap_explorer").controls[-1:] if "swap" in call}
                if swaps:
                    root.get_by_text("Swap 1,000 times").click()
                before = root.locator(".plots").inner_html(), root.locator(".equation").inner_html()
                drag(page, root.locator("input").first, -100)
                after = root.locator(".plots").inner_html(), root.locator(".equation").inner_html()
                assert after != before, call
                if call not in ("code_explorer", "mixed_point_explorer", "promotion_explorer"):
                    assert_it_shows_pythons_numbers(root, made(call), swaps)


def test_the_site_works_from_its_folder_with_no_network(tmp_path, chromium):
    build(folder := tmp_path / "a site")
    assert {f"{Path(name).stem}.html" for name in COURSE} <= {p.name for p in pages_of(folder)}
    assert not list(broken_links(folder))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, trouble = browser.new_page(viewport=PHONE, offline=True), []
        page.on(
            "request",
            lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r.url),
        )
        page.on("pageerror", lambda error: trouble.append(f"{page.url}: {error}"))
        read_every_page(page, folder)
        find_the_way_on_a_phone(page, folder)
        use_a_lesson(page, folder)
        drag_every_explorer(page, folder)
        look_at_a_figure_in_the_dark(page, folder)
        search(page, folder)
    assert not trouble


def test_a_students_pages_hold_no_solution_and_fetch_no_badge(tmp_path):
    repo = "https://github.com/a/b"
    assert main(["course", str(tmp_path), "--site", "--student", "--repo", repo]) == 0
    assert not (tmp_path / "docs" / "teaching.html").exists() and not list(broken_links(tmp_path))
    for name, lesson in COURSE.items():
        download = tmp_path / "notebooks" / name
        soup = BeautifulSoup(download.with_suffix(".html").read_bytes(), "html.parser")
        assert not soup.select(".tag_hide-cell, [src^=http]") and soup.select(".cell_output img")
        assert soup.select_one(f"a[href$='github/a/b/blob/main/{name}']")
        text = soup.get_text()
        assert "marking guides" not in text and b"@title" not in download.read_bytes()
        for cell in lesson["cells"]:
            if lessons.tagged(cell, "solution"):
                assert lessons.text_of(cell).partition("\n")[2].strip() not in text


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {p.name: p.read_text() for p in folder.iterdir() if p.name != publishing.MANIFEST}


def test_a_build_replaces_an_earlier_one_and_nothing_else(tmp_path):
    out = write(tmp_path / "out", mine="notes", page="old", gone="old", edited="changed")
    old = hashlib.sha256(b"old").hexdigest()
    manifest = {"version": 1, "files": dict.fromkeys(["page", "gone", "edited"], old)}
    (out / ".wlkit-site.json").write_text(json.dumps(manifest))
    before = contents(out)
    for name in ("mine", "edited"):
        with pytest.raises(FileExistsError, match="someone's work"):
            publishing.publish(write(tmp_path / name, page="new", **{name: "new"}), out)
        assert contents(out) == before
    for text in ("new", "newer"):
        publishing.publish(write(tmp_path / "built", page=text), out)
        assert contents(out) == {"mine": "notes", "page": text, "edited": "changed"}


def test_what_stops_a_build_is_said_before_it_starts(tmp_path, monkeypatch, capsys):
    assert main(["course", str(tmp_path)]) == 0
    assert main(["course", str(tmp_path), "--site", "--student"]) == 2
    assert "holds lessons with solutions" in capsys.readouterr().err
    monkeypatch.setattr(site, "find_spec", lambda name: None if name == "myst_nb" else name)
    assert main(["course", str(tmp_path), "--site"]) == 2
    assert "pip install myst-nb" in capsys.readouterr().err
