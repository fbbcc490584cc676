"""Writes what arrives to the database, on a thread of its own, however long that takes.

While the disk is full or the file is locked, arrivals wait in memory and are tried again.
"""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pig_weight_ros.errors import InputError
from pig_weight_ros.herd.alerts import list_alerts
from pig_weight_ros.herd.database import (
    Database,
    connect,
    database_path,
    day_of,
    explain,
    transaction,
)
from pig_weight_ros.herd.mqtt import Courier
from pig_weight_ros.herd.records import Aisle
from pig_weight_ros.herd.summaries import close_day, refresh, refresh_some
from pig_weight_ros.settings import Settings

MAX_WAITING = 100_000
_BATCH = 500
_PAUSE_S, _RETRY_S, _REFRESH_S = 0.05, 0.5, 3.0


class Recorder:
    def __init__(self, settings: Settings, announce: Callable[[dict[str, Any]], None]) -> None:
        """`announce` gets each open alert once, on the recorder's thread."""
        self.path = database_path(settings.herd.db)
        self.aisle = Aisle(settings.passage.aisle, settings.herd)
        self.courier = Courier(settings, self.aisle.name) if settings.mqtt.host else None
        self.recorded = self.dropped = 0
        self.fault = ""
        self._settings, self._announce = settings.herd, announce
        self._waiting: deque[Callable[[Database], Any]] = deque()
        self._announced: set[str] = set()
        self._day, self._refresh_at_s = 0, 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def check(self) -> None:
        """Raise for a file that waiting cannot mend: another program's, or a newer format."""
        try:
            connect(self.path, wait_s=0.2).close()
        except (sqlite3.OperationalError, OSError):
            pass
        except sqlite3.DatabaseError as error:
            raise InputError(explain(self.path, error)) from error

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def add_record(self, record: dict[str, Any]) -> None:
        def add(db: Database) -> int | None:
            estimate = self.aisle.add_record(db, record)
            if estimate and self.courier:
                self.courier.queue_weight(db, estimate)
            return estimate

        self._put(add)

    def add_tag(self, stamp: float, tag: str) -> None:
        self._put(lambda db: self.aisle.add_tag(db, stamp, tag))

    def add_scale_reading(self, stamp: float, weight_kg: float) -> None:
        self._put(lambda db: self.aisle.add_scale_reading(db, stamp, weight_kg))

    def _put(self, write: Callable[[Database], Any]) -> None:
        if len(self._waiting) < MAX_WAITING:
            self._waiting.append(write)
        else:
            self.dropped += 1

    def _run(self) -> None:
        db, closing = None, False
        if self.courier:
            self.courier.start()
        while not closing:
            closing = self._closing.wait(_RETRY_S if self.fault else _PAUSE_S)
            try:
                db = db or connect(self.path, wait_s=3.0 if closing else 1.0)
                self._work(db, closing)
                self.fault = ""
            except Exception as error:  # whatever it is, what waits must not be lost with us
                self.fault = (
                    str(error) if isinstance(error, InputError) else explain(self.path, error)
                )
                if db:
                    with suppress(sqlite3.Error):
                        db.close()
                db = None
        if self.courier:
            self.courier.close()
        if db:
            db.close()

    def _work(self, db: Database, closing: bool) -> None:
        if not self.path.exists():
            raise FileNotFoundError("the file was moved or deleted, so a new one is begun")
        while batch := [self._waiting[i] for i in range(min(len(self._waiting), _BATCH))]:
            with transaction(db):
                added = [write(db) for write in batch]
            self.recorded += sum(map(bool, added))
            for _ in batch:
                self._waiting.popleft()
        if closing or time.monotonic() > self._refresh_at_s:
            self._derive(db, closing)
        if self.courier:
            self.courier.deliver(db)

    def _derive(self, db: Database, closing: bool) -> None:
        today = day_of(time.time(), self._settings.zone)
        if today != self._day:
            close_day(db, self.aisle.pen, today)
            self._day = today
        if closing:
            refresh(db, self._settings, today)
        elif refresh_some(db, self._settings, today):
            return  # new arrivals come before the rest
        self._refresh_at_s = time.monotonic() + _REFRESH_S
        alerts = {alert["alert_id"]: alert for alert in list_alerts(db)}
        for alert_id in sorted(alerts.keys() - self._announced):
            self._announce(alerts[alert_id])
        self._announced = set(alerts)
        if self.courier:
            self.courier.queue_alerts(db)
