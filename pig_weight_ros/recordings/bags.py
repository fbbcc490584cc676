"""Reads a camera's frames from a ROS 2, ROS 1 or RealSense Viewer bag, one message at a time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import yaml

from pig_weight_ros.camera.assembly import Assembler, Capture, Stream
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.recordings import bag_messages, storage
from pig_weight_ros.recordings.bag_topics import POINTS, choose_topics
from pig_weight_ros.recordings.images import in_order
from pig_weight_ros.recordings.storage import Stored
from pig_weight_ros.settings import CameraSettings

_SURVEY_NS = 3 * NANOSECONDS  # a camera's topics all appear this soon after its first depth
Listener = Callable[[str], None]


def storage_files(path: Path) -> list[Path]:
    """The files of the bag at `path`, in the order recorded; none if it is no bag."""
    if not path.is_dir():
        return [path] if path.name.lower().endswith(storage.SUFFIXES) else []
    files = [file for file in path.iterdir() if not file.is_dir() and storage_files(file)]
    # Splits share a name but for their numbers; files with unrelated names are separate bags.
    names = {"".join(filter(str.isalpha, file.name.removesuffix(".zstd"))) for file in files}
    splits = len(names) == 1 and all("_" in f.stem and f.suffix.lower() != ".bag" for f in files)
    if not (splits or (path / "metadata.yaml").exists()):
        return []
    # Playing a compressed bag leaves unpacked copies beside it.
    return in_order([file for file in files if not Path(f"{file}.zstd").exists()])


class Bag:
    def __init__(self, path: Path, settings: CameraSettings) -> None:
        self.path, self._settings, self._files = path, settings, storage_files(path)
        self._firsts: dict[str, Stored] = {}  # of each info and transform topic
        self._unit_m: float | None = None

    @cached_property
    def topics(self) -> dict[Stream, str]:
        """Reads the bag's first seconds. Raises `InputError` if they show no single camera."""
        return choose_topics(self._encodings, self._infos(), self._settings)

    def frame_count(self) -> int | None:
        """As the metadata has it, if there is any."""
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError, InputError):
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            for entry in metadata["rosbag2_bagfile_information"]["topics_with_message_count"]:
                if entry["topic_metadata"]["name"] == self.topics["depth"]:
                    return int(entry["message_count"])
        return None

    def frames(self, fault: Listener, warn: Listener) -> Iterator[Frame]:
        """`fault` hears of each bad frame and of a file that breaks off; the rest still come."""
        try:
            assembler = Assembler(self._settings, self.topics, warn)
        except InputError as error:
            fault(str(error))
            return
        assembler.depth_unit_m = self._unit_m or assembler.depth_unit_m
        streams = {topic: stream for stream, topic in self.topics.items()}

        def decoded(captures: list[Capture]) -> Iterator[Frame]:
            for capture in captures:
                try:
                    yield assembler.decode(capture, str(self.path))
                except InputError as error:
                    fault(str(error))

        # A recorder may start on an image, before the info that goes with it.
        for source in (self._firsts.values(), self._stored(fault)):
            for stored in source:
                if (
                    stream := "tf"
                    if bag_messages.is_transform(stored)
                    else streams.get(stored.topic)
                ):
                    try:
                        yield from decoded(assembler.add(stream, bag_messages.deserialize(stored)))
                    except InputError as error:
                        fault(str(error))
        yield from decoded(assembler.flush())

    def _stored(self, fault: Listener) -> Iterator[Stored]:
        for file in self._files:
            try:
                yield from storage.read_storage(file)
            except InputError as error:
                fault(str(error))

    def _infos(self) -> list[str]:
        return [topic for topic, stored in self._firsts.items() if bag_messages.is_info(stored)]

    @cached_property
    def _encodings(self) -> dict[str, str]:
        """Of each image and cloud topic, read from the bag's beginning."""
        encodings: dict[str, str] = {}
        faults: list[str] = []
        until_ns = None
        for stored in self._stored(faults.append):
            if until_ns and stored.time_ns > until_ns:
                break
            with suppress(InputError):  # reported when the frames are read
                self._unit_m = self._unit_m or bag_messages.depth_unit_m(stored)
                if bag_messages.is_info(stored) or bag_messages.is_transform(stored):
                    self._firsts.setdefault(stored.topic, stored)
                elif stored.kind == bag_messages.CLOUD:
                    encodings[stored.topic] = POINTS
                elif stored.kind in bag_messages.PICTURES and stored.topic not in encodings:
                    message = bag_messages.deserialize(stored)
                    encodings[stored.topic] = (
                        message.encoding if stored.kind == bag_messages.IMAGE else message.format
                    )
                if until_ns is None and stored.topic in encodings:
                    choose_topics(encodings, [], self._settings)
                    until_ns = stored.time_ns + _SURVEY_NS
        if faults and not encodings:
            raise InputError(faults[0])
        return encodings
