"""`python -m wlkit` is the `wlkit` command."""

import sys

from wlkit.cli import main

if __name__ == "__main__":
    sys.exit(main())
