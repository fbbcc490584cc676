"""Streams the messages out of one bag file, in the order written and as far as the file is whole.

No index or metadata is needed, so a file that a power cut left unfinished still opens. Nothing is
written beside it.
"""

import io
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import lz4.frame
import zstandard
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1 import Reader

from pig_weight_ros.errors import InputError

SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd")
MAX_MESSAGE_BYTES = 256 << 20  # also of one MCAP chunk
MAX_EXPANSION = 2000  # of a compressed SQLite file; an empty, noise-free scene stays below it
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Stored:
    topic: str
    kind: str
    time_ns: int
    data: bytes
    ros1: bool = False

    def unpacked(self) -> bytes:
        """rosbag2 can compress each message on its own."""
        return (
            _unpack("zstd", self.data)
            if self.data[:4] == _ZSTD_MAGIC and not self.ros1
            else self.data
        )


def read_storage(path: Path) -> Iterator[Stored]:
    """Raises `InputError` where the file breaks off, after everything before that point."""
    name = path.name.lower().removesuffix(".zstd")
    read = {"bag": _read_ros1, "mcap": _read_mcap, "db3": _read_sqlite}[name.rpartition(".")[2]]
    count = 0
    try:
        for count, stored in enumerate(read(path), 1):  # noqa: B007
            yield stored
    except Exception as error:  # damage surfaces from SQLite, zstd, LZ4, MCAP and struct alike
        cause = str(error).partition("\n")[0][:120] or "it ends early"
        if count:
            raise InputError(
                f"{path.name} breaks off after {count} messages ({cause}); what came later is lost"
            ) from error
        raise InputError(
            f"{path.name} is not a readable bag ({cause}); copy or record it again"
        ) from error


def _open(path: Path) -> IO[bytes]:
    file = path.open("rb")
    if path.suffix.lower() != ".zstd":
        return file
    return io.BufferedReader(
        zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    )  # type: ignore[type-var]


def _unpack(compression: str, data: bytes) -> bytes:
    if compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, MAX_MESSAGE_BYTES + 1)
    elif compression == "zstd":
        pieces, size = [], 0
        for piece in zstandard.ZstdDecompressor().read_to_iter(data, write_size=1 << 20):
            pieces.append(piece)
            if (size := size + len(piece)) > MAX_MESSAGE_BYTES:
                break
        data = b"".join(pieces)
    if len(data) > MAX_MESSAGE_BYTES:
        raise InputError("a message unpacks to more than the limit of 256 MB")
    return data


def _read_mcap(path: Path) -> Iterator[Stored]:
    kinds: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    with _open(path) as file:
        for record in _mcap_records(file):
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                channel = channels[record.channel_id]
                yield Stored(
                    channel.topic, kinds.get(channel.schema_id, ""), record.log_time, record.data
                )


def _mcap_records(file: IO[bytes]) -> Iterator[McapRecord]:
    for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_MESSAGE_BYTES).records:
        if isinstance(record, DataEnd):
            return
        if isinstance(record, Chunk):
            # Unpacked here, because the library sets no limit on what a chunk may grow to.
            data = _unpack(record.compression, record.data)
            if len(data) != record.uncompressed_size:
                raise EndOfFile
            with suppress(EndOfFile):
                yield from StreamReader(io.BytesIO(data), skip_magic=True).records
        else:
            yield record


def _read_sqlite(path: Path) -> Iterator[Stored]:
    journal = path.with_name(path.name + "-wal")
    with ExitStack() as stack:
        mode = "immutable=1"
        if path.suffix.lower() == ".zstd" or (journal.exists() and journal.stat().st_size):
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "bag.db3")
            _copy_out(path, copy)
            if journal.exists():
                shutil.copyfile(journal, f"{copy}-wal")
            path, mode = copy, "mode=rw"
        database = stack.enter_context(
            closing(
                sqlite3.connect(
                    f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False
                )
            )
        )
        # With this, SQLite reads a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for topic, time_ns, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        ):
            yield Stored(topics[topic][0], topics[topic][1], time_ns, data)


def _copy_out(path: Path, copy: Path) -> None:
    limit = MAX_EXPANSION * path.stat().st_size
    with _open(path) as source, copy.open("wb") as target:
        while piece := source.read(1 << 20):
            if target.tell() > limit:
                raise InputError(f"it unpacks to over {MAX_EXPANSION} times its size")
            target.write(piece)


def _read_ros1(path: Path) -> Iterator[Stored]:
    with Reader(path) as reader:
        for connection, time_ns, data in reader.messages():
            yield Stored(connection.topic, connection.msgtype, time_ns, data, ros1=True)
