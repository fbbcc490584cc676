"""Import, list, export and serve the herd's records."""

import argparse
import io
import sys
from datetime import date
from pathlib import Path

from pig_weight_ros.cli.settings_options import add_settings_arguments, settings_of
from pig_weight_ros.cli.terminal import between

_PURPOSES = {
    "import": "Add a farm's CSV or XLSX of weights: all of it, or nothing.",
    "growth": "List each animal's weight, gain, shipping date and feed.",
    "pens": "List each pen's mean, spread, gain, shipping date, feed and drift.",
    "shipping": "List the animals that are in the shipping window, or soon will be.",
    "alerts": "List the open alerts.",
    "export": "Write every weighing as CSV or ICAR ADE.",
    "serve": "Serve the manager's page.",
}
_COLUMNS = ("weight", "animal", "pen", "date", "time")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    adders = {}
    for name, purpose in _PURPOSES.items():
        action = actions.add_parser(name, help=purpose, description=purpose)
        add = adders[name] = action.add_argument
        add("--db", type=Path, help="the herd database, if not the recorder's default")
        add_settings_arguments(action)
        if name not in ("import", "serve"):
            add("--pen", help="only this pen")
        if name not in ("export", "serve"):
            add("--json", action="store_true", help="print one record a line, in kg")
        if name not in ("import", "alerts"):
            add("--unit", choices=("kg", "lb"), default="kg", help="for people; JSON stays in kg")

    add = adders["import"]
    add("file", type=Path, metavar="FILE")
    for column in _COLUMNS:
        add(f"--{column}-column", metavar="TITLE", help="where its title is not a usual one")
    add("--unit", choices=("kg", "lb", "g"), help="where the title names none")
    add("--pen", help="the pen of rows that name none")
    add("--sheet", help="where a workbook has several tables")
    add("--date-order", choices=("dmy", "mdy"), help="what 03/04/2026 means")
    for step in ("week", "day"):
        text = f"where the time column counts {step}s: the date of number 1"
        add(f"--{step}-one", type=date.fromisoformat, metavar="DATE", help=text)

    adders["growth"]("--daily", action="store_true", help="list each animal's daily weights")
    adders["alerts"]("--all", action="store_true", help="also those that have ended")

    add = adders["export"]
    add("--format", choices=("csv", "icar"), default="csv")
    add("--out", type=Path, metavar="FILE", help="in place of standard output")
    add("--since", type=date.fromisoformat, default=date.min, metavar="DATE", help="the first day")
    add("--until", type=date.fromisoformat, default=date.max, metavar="DATE", help="the last day")

    add = adders["serve"]
    add("--host", default="127.0.0.1", help="0.0.0.0 shows it to everyone on the network")
    add("--port", type=between(0, 65535), default=8080, help="0 takes a free one")


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.cli import herd_actions
    from pig_weight_ros.herd.database import database_path

    settings = settings_of(args).herd
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # names are not all ASCII, though a locale may be
    herd_actions.ACTIONS[args.action](args, database_path(args.db or settings.db), settings)
    return 0
