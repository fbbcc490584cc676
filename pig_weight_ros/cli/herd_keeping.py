"""`weigh --db`: what the recorder node does, for recordings."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pig_weight_ros.settings import Settings


@contextmanager
def keeping(path: Path | None, settings: Settings) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Yields a function that commits one record. Without a path it does nothing."""
    if path is None:
        yield lambda record: None
        return
    from pig_weight_ros.herd import flags
    from pig_weight_ros.herd.database import database_path, transaction, writing
    from pig_weight_ros.herd.records import Aisle
    from pig_weight_ros.herd.summaries import refresh

    aisle, undated = Aisle(settings.passage.aisle, settings.herd), []
    with writing(database_path(path)) as db:

        def keep(record: dict[str, Any]) -> None:
            with transaction(db):
                aisle.add_record(db, record)
            undated.append(flags.first_flag(record["stamp"], None))

        try:
            yield keep
        finally:
            refresh(db, settings.herd)
    if any(undated):
        print(f"{path}: records without a date are kept, but left out of growth", file=sys.stderr)
