"""The recorder through kills, a full disk, a locked file and a broker's outage."""

import random
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support.herd import DAY, START, Broker, column, record, wait

from pig_weight_ros.herd.recorder import Recorder
from pig_weight_ros.settings import Settings

# Says how many of its records are committed.
WRITER = """
import sys, time
from pig_weight_ros.herd.recorder import Recorder
from pig_weight_ros.settings import Settings

recorder = Recorder(Settings.from_values({"herd.db": sys.argv[1]}), lambda alert: None)
blank = dict.fromkeys(("low_kg", "high_kg", "calibrated")) | {"source": "", "reason": ""}
recorder.start()
for n in range(int(sys.argv[2]), int(sys.argv[3])):
    stamp = 1.7e9 + 600 * n
    recorder.add_tag(stamp, str(n % 5))
    recorder.add_record(blank | dict(passage_id=str(n), model_id="m", stamp=stamp, weight_kg=80))
    print(recorder.recorded, bool(recorder.fault), flush=True)
    time.sleep(0.001)
while recorder.waiting:
    print(recorder.recorded, bool(recorder.fault), flush=True)
    time.sleep(0.01)
recorder.close()
"""


def writer(db, first, last):
    command = [sys.executable, "-c", WRITER, db, str(first), str(last)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
    )


def assert_whole(db, count):
    assert column(db, "*", "pragma_integrity_check") == ["ok"]
    assert column(db, "passage_id") == [str(n) for n in range(count)]
    assert column(db, "animal_id") == [str(n % 5) for n in range(count)]
    assert column(db, "count(*)", "estimates") == column(db, "sum(passages)", "pen_days") == [count]


@contextmanager
def running(db, announce=lambda alert: None, **values):
    recorder = Recorder(Settings.from_values({"herd.db": str(db)} | values), announce)
    recorder.check()
    recorder.start()
    try:
        yield recorder
    finally:
        recorder.close()


def test_kills_at_random_moments_lose_no_committed_record(db):
    rng, stored = random.Random(0), 0
    for _ in range(10):
        with writer(db, stored, 10**6) as process:
            process.stdout.readline()
            time.sleep(rng.uniform(0, 0.3))
            process.kill()
            committed = stored + int(["0", *process.stdout.read().split()[::2]][-1])
        stored = len(column(db, "id")) if committed else 0
        assert stored >= committed
    with writer(db, 0, stored + 1) as process:
        process.stdout.read()
    assert stored > 100
    assert_whole(db, stored + 1)


def test_records_wait_out_a_disk_that_takes_no_more(db):
    """A limit on file size fails the same writes as a full disk, and needs no root."""
    with writer(db, 0, 1000) as process:
        try:
            states = (line.split() for line in process.stdout)
            next(state for state in states if int(state[0]))
            _, hard = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (300_000, hard))
            committed = int(next(state for state in states if state[1] == "True")[0])
            assert len(column(db, "id")) >= committed
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (hard, hard))
            process.stdout.read()
        except BaseException:
            process.kill()
            raise
    assert_whole(db, 1000)


def test_records_wait_out_a_lock_while_readers_go_on(db, herd):
    with running(db) as recorder, closing(sqlite3.connect(db)) as other:
        recorder.add_record(record(0))
        wait(lambda: recorder.recorded)
        other.execute("BEGIN EXCLUSIVE")
        recorder.add_record(record(60))
        wait(lambda: "locked" in recorder.fault)
        assert herd("alerts") == [] and recorder.waiting == 1
        other.rollback()
        wait(lambda: recorder.recorded == 2 and not recorder.fault)
    assert len(column(db, "id")) == 2


def test_a_deleted_database_is_begun_again(db):
    with running(db) as recorder:
        recorder.add_record(record(0))
        wait(lambda: recorder.recorded)
        db.unlink()
        recorder.add_record(record(60, 70))
        wait(lambda: recorder.recorded == 2)
    assert column(db, "weight_kg") == [70]


@pytest.fixture
def broker(tmp_path):
    with closing(Broker(tmp_path)) as broker:
        yield broker


def test_mqtt_loses_nothing_through_an_outage_and_a_restart(db, broker):
    values = {"mqtt.host": "127.0.0.1", "mqtt.port": broker.port, "herd.tag_window_s": 0.3}
    shrinking = [record(day * DAY, 90 - 2 * day) for day in range(10)]
    with running(db, **values) as recorder:
        recorder.add_record(record(-99 * DAY))
        recorder.add_tag(START - 99 * DAY, "007")
        wait(lambda: broker.events("weights"))
        broker.stop()
        for each in shrinking:
            recorder.add_record(each)
        wait(lambda: recorder.recorded == 11 and recorder.courier.fault)
    with running(db, **values) as recorder:
        for n in range(250):
            recorder.add_record(record(20 * DAY + 60 * n, None))
        wait(lambda: recorder.recorded == 250)
        broker.start()
        wait(lambda: len(broker.events("weights")) == 261 and broker.events("alerts"))
        wait(lambda: column(db, "count(*)", "outbox WHERE NOT sent") == [0])
    first, second, *_ = broker.events("weights").values()
    assert first["animal_id"] == "007" and second.items() >= shrinking[0].items()
    assert "weight_loss" in [alert["kind"] for alert in broker.events("alerts").values()]
    assert {message.qos for message in broker.messages} == {1}
    wait(lambda: broker.messages[-1].payload == b"offline")
