"""How stored settings reach today's classes. Saved models, checkpoints and runs all use this.

When you add or rename a setting of a built-in method, add a line here.
"""

from collections.abc import Collection, Mapping
from typing import Any

# Each setting that a file may lack, and the value that does what was done without it.
ADDED: dict[str, Any] = {
    "scale": False,
    "usually_present": (),
    "attention_rate": 1.0,
    "attention_init": "random",
}
# Each old name, and today's.
RENAMED: dict[str, str] = {}


def renamed(stored: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """`stored` under today's `names`. A user's own class may still have an old name."""
    return {k if k in names else RENAMED.get(k, k): value for k, value in stored.items()}


def migrated(stored: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """All the settings of a class that has these `names`, from those that a file holds."""
    return {k: value for k, value in ADDED.items() if k in names} | renamed(stored, names)
