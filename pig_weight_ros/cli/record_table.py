"""Prints records for people to read."""

import sys
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_records(rows: list[dict[str, Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("Source", overflow="fold")
    for heading in ("Time s", "Weight kg", "90% range", "Way", "Frames", "Posture"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Refused")
    for row in rows:
        weighed = row["weight_kg"] is not None
        table.add_row(
            Text(Path(row["source"]).name),
            f"{row['stamp']:.1f}",
            f"{row['weight_kg']:.1f}" if weighed else "-",
            f"{row['low_kg']:.0f}-{row['high_kg']:.0f}" if weighed else "-",
            f"{row['direction']:+d}" if row["direction"] else "0",
            str(row["frames_used"]),
            f"{row['posture_score']:.0f}",
            row["detail"],
        )
    Console(width=None if sys.stdout.isatty() else 160).print(table)
    for row in rows:
        if row["features"] and row["weight_kg"] is None:
            measures = ", ".join(f"{name} {value:.3f}" for name, value in row["features"].items())
            print(f"{Path(row['source']).name}: {measures}")
    weights = [row["weight_kg"] for row in rows if row["weight_kg"] is not None]
    mean = f", mean {sum(weights) / len(weights):.1f} kg" if weights else ""
    basis = (
        " Not calibrated against a scale."
        if weights and not all(r["calibrated"] for r in rows)
        else ""
    )
    print(f"{len(weights)} of {len(rows)} weighed{mean}.{basis}")
