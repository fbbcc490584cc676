"""What the benchmarks share."""

import os
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table


def real_data() -> Path:
    folder = Path(os.environ.get("PIG_WEIGHT_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        raise SystemExit(f"no real data in {folder}; set PIG_WEIGHT_DATA")
    return folder


def print_table(columns, rows) -> None:
    table = Table(*columns, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=150).print(table)
