"""What each action of `pig-weight herd` does."""

import json
import sys
from argparse import Namespace
from datetime import timedelta
from pathlib import Path

from pig_weight_ros import tables
from pig_weight_ros.cli.herd_listing import print_records
from pig_weight_ros.errors import InputError
from pig_weight_ros.herd import export, importing
from pig_weight_ros.herd.alerts import list_alerts
from pig_weight_ros.herd.animals import load_curve
from pig_weight_ros.herd.database import Database, iso_day, reading, writing
from pig_weight_ros.herd.report import Report
from pig_weight_ros.herd.summaries import is_stale, refresh
from pig_weight_ros.settings import HerdSettings


def import_table(args: Namespace, path: Path, settings: HerdSettings) -> None:
    first, days = (args.week_one, 7) if args.week_one else (args.day_one, 1)
    layout = importing.Layout(
        weight=tables.WEIGHT.named(args.weight_column, "--weight-column"),
        animal=tables.ANIMAL.named(args.animal_column, "--animal-column"),
        pen=tables.PEN.named(args.pen_column, "--pen-column"),
        date=tables.DATE.named(args.date_column, "--date-column"),
        time=tables.TIME.named(args.time_column, "--time-column"),
        unit=args.unit,
        sheet=args.sheet,
        day_first=args.date_order and args.date_order == "dmy",
        counted_from=first and (importing.noon(first), timedelta(days)),
        default_pen=args.pen or settings.pen or importing.Layout.default_pen,
    )
    try:
        weights, understood = importing.read_farm_table(args.file, layout, settings.zone)
    except InputError as error:
        raise InputError(f"{error}. Nothing was imported.") from error
    with writing(path) as db:
        added = importing.store_weights(db, weights)
        refresh(db, settings)
        flagged = importing.count_flags(db, args.file.name)
    print(f"{args.file}: {understood}", file=sys.stderr)
    if args.json:
        print(json.dumps({"rows": len(weights), "added": added, "flagged": flagged}))
    else:
        kinds = ", ".join(f"{count} {flag}" for flag, count in flagged.items())
        print(f"{added} of {len(weights)} rows are new in {path}. Flagged: {kinds or 'none'}.")


def list_records(args: Namespace, path: Path, settings: HerdSettings) -> None:
    with reading(path) as db:
        _check_pen(db, args.pen)
        report, kind = Report(db, settings, args.pen), args.action
        if kind == "alerts":
            records = [a for a in list_alerts(db, args.all) if args.pen in (None, a["pen"])]
        elif kind == "growth" and args.daily:
            kind = "daily"
            records = [
                {"animal_id": animal["animal_id"], "date": iso_day(day), "weight_kg": kg}
                for animal in report.animals
                for day, kg in load_curve(db, "animal", animal["animal_id"]).items()
            ]
        else:
            records = getattr(report, "animals" if kind == "growth" else kind)
        if is_stale(db):
            note = "the newest weights are not in these figures until a recorder or import has run"
            print(f"{path}: {note}", file=sys.stderr)
        if kind == "growth" and not records and report.pens:
            print("no weight has a tag; see: pig-weight herd pens", file=sys.stderr)
    if args.json:
        sys.stdout.writelines(f"{json.dumps(record)}\n" for record in records)
    else:
        print_records(kind, records, getattr(args, "unit", "kg"))


def export_records(args: Namespace, path: Path, settings: HerdSettings) -> None:
    if args.out and args.out.exists() and path.exists() and args.out.samefile(path):
        raise InputError(f"{args.out} is the database itself; name another --out")
    selection = export.Selection(args.pen, args.since.toordinal(), args.until.toordinal())
    with reading(path) as db:
        _check_pen(db, args.pen)
        icar = args.format == "icar"
        text = (
            export.icar_text(db, selection) if icar else export.csv_text(db, selection, args.unit)
        )
        if not args.out:
            sys.stdout.writelines(text)
            return
        # Excel reads a CSV as UTF-8 only after a byte order mark.
        with args.out.open("w", encoding="utf-8", newline="") as file:
            file.write("" if icar else "\N{BYTE ORDER MARK}")
            file.writelines(text)


def serve(args: Namespace, path: Path, settings: HerdSettings) -> None:
    from pig_weight_ros.herd.server import PageServer

    with reading(path) as db:
        Report(db, settings)  # a wrong database or feed table is better said now
    with PageServer(args.host, args.port, path, settings, args.unit) as server:
        reach = "" if server.local else " (open to the network, without a password)"
        print(f"http://{args.host}:{server.server_port}/{reach}", flush=True)
        server.serve_forever()


def _check_pen(db: Database, pen: str | None) -> None:
    if pen and not db.execute("SELECT 1 FROM passages WHERE pen = ?", [pen]).fetchone():
        raise InputError(f"no pen is called {pen!r}; list them with: pig-weight herd pens")


ACTIONS = {"import": import_table, "export": export_records, "serve": serve} | dict.fromkeys(
    ("growth", "pens", "shipping", "alerts"), list_records
)
