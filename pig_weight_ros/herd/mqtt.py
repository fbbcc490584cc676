"""Sends weights and alerts to an MQTT broker at QoS 1.

A message waits in the database's outbox until the broker has acknowledged it, so neither an outage
nor a restart loses one. It may arrive twice; `event_id` tells.
"""

import json
import os
import time
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from pig_weight_ros.herd.alerts import alert_fields
from pig_weight_ros.herd.database import Database, transaction
from pig_weight_ros.settings import Settings

PASSWORD_VARIABLE = "PIG_WEIGHT_MQTT_PASSWORD"
_IN_FLIGHT = 100


class Courier:
    def __init__(self, settings: Settings, aisle: str) -> None:
        self._broker, self._aisle = settings.mqtt, aisle
        self._topic = f"{settings.mqtt.prefix}/{quote(aisle)}"
        self._hold_s = settings.herd.tag_window_s  # a tag may be read after its passage closes
        self._noticed_s: dict[int, float] = {}
        self._in_flight: dict[int, int] = {}  # outbox rows by message id
        self._acknowledged: list[int] = []
        self._why = "no answer"
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_connect = self._on_connect
        self._client.on_publish = lambda _, __, mid, *___: self._acknowledged.append(mid)
        self._client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, 5)
        if self._broker.username:
            self._client.username_pw_set(self._broker.username, os.environ.get(PASSWORD_VARIABLE))
        if self._broker.tls:
            self._client.tls_set()

    @property
    def fault(self) -> str:
        if self._client.is_connected():
            return ""
        return (
            f"MQTT broker {self._broker.host}:{self._broker.port}: {self._why}; "
            "messages wait in the database; check the broker and the mqtt settings"
        )

    def start(self) -> None:
        self._client.connect_async(self._broker.host, self._broker.port, keepalive=30)
        self._client.loop_start()

    def close(self) -> None:
        self._set_status("offline")
        self._client.disconnect()
        self._client.loop_stop()

    def queue_weight(self, db: Database, estimate: int) -> None:
        db.execute("INSERT INTO outbox (aisle, estimate) VALUES (?, ?)", (self._aisle, estimate))

    def queue_alerts(self, db: Database) -> None:
        db.execute(
            """INSERT INTO outbox (aisle, alert) SELECT ?, id FROM alerts WHERE cleared_day IS NULL
               AND NOT EXISTS (SELECT 1 FROM outbox WHERE alert = alerts.id)""",
            [self._aisle],
        )

    def deliver(self, db: Database) -> None:
        self._strike_off(db)
        if not self._client.is_connected():
            return
        now, flying = time.monotonic(), set(self._in_flight.values())
        query = "SELECT * FROM outbox WHERE aisle = ? AND NOT sent ORDER BY id LIMIT ?"
        (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM outbox").fetchone()
        self._noticed_s.setdefault(newest, now)
        due = max(
            (row for row, at in self._noticed_s.items() if now - at >= self._hold_s), default=0
        )
        self._noticed_s = {row: at for row, at in self._noticed_s.items() if row >= due}
        for row in db.execute(query, (self._aisle, _IN_FLIGHT)).fetchall():
            if row["id"] <= due and row["id"] not in flying:
                topic, fields = _message(db, row)
                sent = self._client.publish(f"{self._topic}/{topic}", json.dumps(fields), qos=1)
                self._in_flight[sent.mid] = row["id"]  # paho sends it again after a reconnection

    def _strike_off(self, db: Database) -> None:
        if not (mids := self._acknowledged[:]):
            return
        rows = [[self._in_flight[mid]] for mid in mids if mid in self._in_flight]
        with transaction(db):
            db.executemany("DELETE FROM outbox WHERE id = ? AND alert IS NULL", rows)
            db.executemany("UPDATE outbox SET sent = 1 WHERE id = ?", rows)
        del self._acknowledged[: len(mids)]
        for mid in mids:
            self._in_flight.pop(mid, None)

    def _on_connect(self, client: Client, data: Any, flags: Any, reason: Any, more: Any) -> None:
        self._why = str(reason) if reason.is_failure else "no answer"
        if not reason.is_failure:
            self._set_status("online")

    def _set_status(self, status: str) -> None:
        self._client.publish(f"{self._topic}/status", status, qos=1, retain=True)


def _message(db: Database, row: Any) -> tuple[str, dict[str, Any]]:
    if row["alert"]:
        alert = alert_fields(
            db.execute("SELECT * FROM alerts WHERE id=?", [row["alert"]]).fetchone()
        )
        return "alerts", {"event_id": alert["alert_id"]} | alert
    stored, pen, animal_id = db.execute(
        "SELECT record, pen, animal_id FROM estimates e JOIN passages p ON p.id = e.passage "
        "WHERE e.id = ?",
        [row["estimate"]],
    ).fetchone()
    record = json.loads(stored)
    event_id = f"{record['passage_id']}/{record['model_id']}"
    return "weights", {"event_id": event_id, "pen": pen, "animal_id": animal_id or None} | record
