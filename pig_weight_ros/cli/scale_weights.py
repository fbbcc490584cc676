"""The options and messages of commands that set records beside scale weights."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pig_weight_ros.cli.terminal import between
from pig_weight_ros.errors import InputError

if TYPE_CHECKING:
    from pig_weight_ros.learning.animals import Row, Weighing
    from pig_weight_ros.learning.metrics import Scores

_NOTES_SHOWN = 15


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--unit", choices=("kg", "lb", "g"), help="of the weights, if their heading does not say")
    add("--within", type=between(0.01, 3600.0), default=5.0, metavar="S", help="for a join by time")
    add("--date-order", choices=("dmy", "mdy"), help="the order in a date such as 01/02/2026")
    add("--sheet", metavar="NAME", help="of a workbook that has several")


def add_record_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "records",
        type=Path,
        metavar="RECORDS",
        help="JSON lines from `weigh`, a dataset or a herd database",
    )
    add(
        "weights",
        type=Path,
        nargs="?",
        metavar="WEIGHTS",
        help="CSV or XLSX; a dataset or database may hold its own",
    )
    add_table_arguments(parser)


def load_weighings(
    source: Path, table: Path | None, args: argparse.Namespace
) -> tuple[list[Row], list[Weighing], list[str]]:
    """The records, those of them that have a scale weight, and notes on what could not be
    joined."""
    from pig_weight_ros.herd import paired_weights
    from pig_weight_ros.learning.animals import Weighing
    from pig_weight_ros.learning.dataset import RECORDS, is_dataset
    from pig_weight_ros.learning.joining import JoinOptions, join, read_records

    if is_dataset(source):
        records = read_records(source / RECORDS)
    else:
        with source.open("rb") as file:
            database = file.read(6) == b"SQLite"
        records = paired_weights(source) if database else read_records(source)
    notes: list[str] = []
    if table:
        options = JoinOptions(
            args.unit, args.within, args.date_order and args.date_order == "dmy", args.sheet
        )
        weighings, notes = join(records, table, options)
    else:
        weighings = [
            Weighing(
                str(record.get("animal_id") or record["passage_id"]), record["scale_kg"], (record,)
            )
            for record in records
            if record.get("scale_kg")
        ]
    if not any(weighing.weighed for weighing in weighings):
        say(notes)
        cure = "check its ids or times against the records" if table else "give a table of them"
        raise InputError(f"{table or source}: no weighed passage has a scale weight; {cure}")
    return records, weighings, notes


def say(notes: list[str]) -> None:
    more = [f"and {len(notes) - _NOTES_SHOWN} more"] if len(notes) > _NOTES_SHOWN else []
    for note in notes[:_NOTES_SHOWN] + more:
        print(note, file=sys.stderr)


def print_scores(rows: dict[str, Scores]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from pig_weight_ros.learning.metrics import HEADINGS

    table = Table("", *HEADINGS, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for name, scores in rows.items():
        table.add_row(name, *scores.cells())
    Console(width=None if sys.stdout.isatty() else 140).print(table)
