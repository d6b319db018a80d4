"""From nothing to a running lesson. The git URL installs the last commit."""

import pytest
from environments import ROOT, build_wheel, empty_environment, run
from lab import open_lab, run_and_save


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_wlkit_lab_serves_the_course_from_an_empty_environment(route, tmp_path, chromium):
    git = ROOT.as_uri().replace("file://", "git+file://localhost")  # pip 23 insists on a host
    source = build_wheel(tmp_path).as_uri() if route == "wheel" else git
    with empty_environment() as programs:
        run(programs / "pip", "install", f"wlkit[lab,site] @ {source}")
        report = run(programs / "wlkit", "doctor", cwd=tmp_path)
        assert "site-packages" in report.splitlines()[0] and "No problem found" in report
        run(programs / "wlkit", "course", "site", "--site", cwd=tmp_path)
        for page in (
            "notebooks/16_beyond_the_two_papers",
            "docs/teaching",
            "data/results/mime/table-2",
        ):
            assert (tmp_path / "site" / f"{page}.html").exists()
        for name in ("00_start_here.ipynb", "04_decision_boundaries.ipynb"):
            with open_lab(tmp_path, name, chromium, command=[programs / "wlkit", "lab"]) as page:
                saved = run_and_save(page, tmp_path / "wlkit-lessons" / name)
                assert "widget-view" in str(saved)  # which only a live run adds
    assert len(list(tmp_path.glob("wlkit-lessons/*.ipynb"))) == 20
