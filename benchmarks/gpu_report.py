"""Everything that needs a GPU, in one command, with a report to send to wlkit's maintainers.

It runs `wlkit doctor`, the CUDA tests, benchmarks/gpu.py and rehearsals of both papers. It needs a
checkout with the extras `images` and `dev`, and no data set. The report is printed, and written to
wlkit-results/gpu-report.md. Further arguments go to the rehearsals, such as --set micro_batch=8.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REPORT = ROOT / "wlkit-results" / "gpu-report.md"
REHEARSE = "-m wlkit reproduce {} --rehearse --out wlkit-results/gpu-report"
STEPS = {
    "The computer": "-m wlkit doctor",
    "CUDA tests": "-m pytest tests/encoders/test_cuda.py -q --tb=short -rf",
    "Speed": "benchmarks/gpu.py",
    "MIME's rehearsal": REHEARSE.format("mime --datasets coco2014 --methods mime an lagc"),
    "NMCB's rehearsal": REHEARSE.format("nmcb --methods nmcb"),
}
MOST_LINES = 80


def section(title: str, arguments: list[str]) -> tuple[str, bool]:
    """The step's part of the report, and whether it passed."""
    print(f"{title}...", file=sys.stderr, flush=True)
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    said = "\n".join(result.stdout.strip().splitlines()[-MOST_LINES:])
    said = said.replace(str(Path.home()), "~")  # the report is for sharing
    verdict = "ran" if result.returncode == 0 else f"FAILED with status {result.returncode}"
    command = " ".join(["python", *arguments])
    return f"## {title}: {verdict}\n\n```\n$ {command}\n{said}\n```\n", result.returncode == 0


def main(options: list[str]) -> int:
    sections = [
        section(title, command.split() + (options if "--rehearse" in command else []))
        for title, command in STEPS.items()
    ]
    report = "\n".join(["# wlkit on a GPU\n", *(text for text, _ in sections)])
    REPORT.parent.mkdir(exist_ok=True)
    REPORT.write_text(report, encoding="utf-8")
    print(f"{report}\nThe report is also in {REPORT}.")
    return int(not all(passed for _, passed in sections))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
