"""The commands that the README gives."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
_TEXT = (ROOT / "README.md").read_text()


def blocks():
    found = re.findall(r"```bash\n(.*?)```", _TEXT, re.DOTALL)
    return [[line.partition("#")[0].strip() for line in text.splitlines()] for text in found]


def inline(start):
    """The first piece of inline code that starts like this."""
    return re.search(rf"`({start}[^`]*)`", _TEXT)[1]
