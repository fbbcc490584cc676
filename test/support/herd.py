"""Records, tables and a broker for the herd tests."""

import json
import shutil
import socket
import subprocess
import time
from datetime import date, datetime, timedelta

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from pig_weight_ros.herd.database import reading, transaction, writing
from pig_weight_ros.herd.records import Aisle
from pig_weight_ros.herd.summaries import refresh
from pig_weight_ros.settings import HerdSettings
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Passage
from pig_weight_ros.stages.weight import Record

START = datetime(2026, 3, 1, 9).timestamp()
DAY = 86400
HOSTILE = ["=cmd()", "<script>alert(1)</script>", "O'Neil's \"big\" pen, east; --"]


def passage(seconds, kg=80.0, model="m1", source="camera"):
    stamp_ns = round((START + seconds) * 1e9)
    weight = {"weight_kg": kg, "low_kg": 0.9 * kg, "high_kg": 1.1 * kg} if kg else {}
    return Record(
        Passage(f"aisle-{stamp_ns // 10**6}-0", stamp_ns, 1, True),
        stamp_ns,
        source,
        model,
        None if kg else Refusal.BENT,
        features={"volume_l": 1.5 * kg} if kg else {},
        **weight,
    )


def record(*args, **options):
    return passage(*args, **options).as_dict()


def store(path, events, **settings):
    """Each event is a record, (seconds, tag) or (seconds, scale kg)."""
    herd = HerdSettings(**settings)
    aisle = Aisle("aisle", herd)
    with writing(path) as db:
        with transaction(db):
            for event in events:
                if isinstance(event, dict):
                    aisle.add_record(db, event)
                else:
                    add = aisle.add_tag if isinstance(event[1], str) else aisle.add_scale_reading
                    add(db, START + event[0], event[1])
        refresh(db, herd)


def column(path, name, table="passages ORDER BY stamp"):
    with reading(path) as db:
        return [row[0] for row in db.execute(f"SELECT {name} FROM {table}")]


def on_day(day):
    return (date.fromtimestamp(START) + timedelta(day)).isoformat()


def wait(done, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not done():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Broker:
    """A real Mosquitto on loopback, with a subscriber whose session outlasts its restarts."""

    def __init__(self, folder):
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self._program:
            pytest.skip("needs Mosquitto: apt install mosquitto")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\n"
            f"persistence true\npersistence_location {folder}/\nlog_dest none\n"
        )
        self.messages, subscribed = [], []
        self._client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
        self._client.on_connect = lambda client, *_: client.subscribe("pig_weight/#", qos=1)
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.on_message = lambda _, __, message: self.messages.append(message)
        self._client.reconnect_delay_set(0.1, 0.2)
        self.start()
        self._client.connect_async("127.0.0.1", self.port)
        self._client.loop_start()
        wait(lambda: subscribed)

    def start(self):
        self._process = subprocess.Popen([self._program, "-c", self._config])

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
        self.stop()

    def events(self, topic):
        chosen = (json.loads(m.payload) for m in self.messages[:] if m.topic.endswith(topic))
        return {event["event_id"]: event for event in chosen}
