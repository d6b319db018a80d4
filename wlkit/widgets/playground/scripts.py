"""The playground's JavaScript modules, joined into plain scripts.

A page that is opened from a folder may import no module, and a worker is made from one text.
"""

import re
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.M)


def joined(entry: str | Path) -> str:
    """A module after all that it imports. They then share one scope, so their names must differ."""
    texts: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in texts:
            text = path.read_text(encoding="utf-8")
            for name in IMPORT.findall(text):
                add((path.parent / name).resolve())
            texts[path] = re.sub(r"^export ", "", IMPORT.sub("", text), flags=re.M)

    add((HERE / entry).resolve())
    return '"use strict";\n' + "".join(texts.values())


@cache
def trainer() -> str:
    return f"{joined('trainer/worker.js')}serve(self);"


def widget() -> str:
    return f"{joined('view/kernel.js')}export default {{ render }};"


@cache
def page() -> str:
    return joined("view/page.js")


@cache
def style() -> str:
    return (HERE / "view" / "style.css").read_text(encoding="utf-8")
