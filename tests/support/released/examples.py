"""The examples in the README and the manual."""

import re


def of_the_docs(root):
    """By page and language, the page's blocks joined together."""
    found = {}
    for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
        for language, code in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.S):
            found[f"{page.name} {language}"] = found.get(f"{page.name} {language}", "") + code
    return found
