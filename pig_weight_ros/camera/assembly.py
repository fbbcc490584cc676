"""Builds frames from a camera's messages, in the same way for a bag and for live topics."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera import calibration
from pig_weight_ros.camera.clouds import cloud_to_depth
from pig_weight_ros.camera.decoding import Decoder, is_cloud, stamp_ns
from pig_weight_ros.camera.frame import Frame, to_millimetres
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.camera.pairing import Pair, Pairing
from pig_weight_ros.camera.registration import IDENTITY, TransformTree, register_color
from pig_weight_ros.errors import InputError
from pig_weight_ros.settings import CameraSettings

Stream = Literal["depth", "depth_info", "color", "color_info", "tf"]


@dataclass(frozen=True)
class Capture:
    """One moment's messages, still encoded, so that dropping it costs nothing."""

    depth: Any
    depth_info: Any | None
    color: Any | None
    color_info: Any | None


class Assembler:
    """`topics` names each stream in errors; `warn` hears why colour is left out."""

    def __init__(
        self,
        settings: CameraSettings,
        topics: Mapping[Stream, str],
        warn: Callable[[str], None],
        decoder: Decoder | None = None,
        pairing: Pairing | None = None,
    ) -> None:
        self.pairing = pairing or Pairing()
        self.depth_unit_m = settings.depth_unit_m
        self.infos: dict[Stream, Any] = {}
        self._topics, self._warn, self._decoder = topics, warn, decoder or Decoder()
        file = settings.calibration_file
        self._given_lens = calibration.from_file(Path(file)) if file else None
        self._cloud_lens: Intrinsics | None = None
        self._given_pose = tuple(map(float, settings.depth_to_color.split()))
        self._transforms = TransformTree()

    def add(self, stream: Stream, message: Any) -> list[Capture]:
        if stream in ("depth", "color"):
            return self._captures(self.pairing.add(message, stream == "color"))
        if stream == "tf":
            self._transforms.add(message)
        else:
            self.infos[stream] = message
        return []

    def flush(self) -> list[Capture]:
        return self._captures(self.pairing.flush())

    def decode(self, capture: Capture, source: str) -> Frame:
        """Bad depth raises `InputError`; bad colour costs only the colour."""
        try:
            depth_mm, lens = self._depth(capture)
            frame = Frame(stamp_ns(capture.depth), source, depth_mm, lens)
        except InputError as error:
            raise InputError(f"{self._topics['depth']}: {error}") from error
        if capture.color is None:
            return frame
        try:
            return Frame(
                frame.stamp_ns, source, depth_mm, lens, self._color(capture, capture.color, frame)
            )
        except InputError as error:
            self._warn(f"{self._topics.get('color', 'colour')} is not used: {error}")
            return frame

    def _captures(self, pairs: list[Pair]) -> list[Capture]:
        infos = self.infos
        return [Capture(d, infos.get("depth_info"), c, infos.get("color_info")) for d, c in pairs]

    def _depth(self, capture: Capture) -> tuple[Array, Intrinsics]:
        # An info that came just after the first image still counts.
        info = capture.depth_info or self.infos.get("depth_info")
        if is_cloud(capture.depth):
            lens = self._given_lens or self._cloud_lens
            if lens is None and info and info.header.frame_id == capture.depth.header.frame_id:
                lens = self._lens(info, (info.width, info.height), "depth")
            depth_mm, self._cloud_lens = cloud_to_depth(self._decoder.points(capture.depth), lens)
            return depth_mm, self._cloud_lens
        depth_mm = to_millimetres(self._decoder.depth(capture.depth), self.depth_unit_m)
        if self._given_lens:
            return depth_mm, self._given_lens
        if info is None:
            raise InputError(
                f"no intrinsics on {self._topics.get('depth_info', 'a camera_info topic')}; "
                "publish or record them, or give a calibration file (--camera-info)"
            )
        return depth_mm, self._lens(info, depth_mm.shape[::-1], "depth")

    def _lens(self, info: Any, size: Any, stream: Literal["depth", "color"]) -> Intrinsics:
        rectified = "rect" in re.split("[/_]", self._topics.get(stream, ""))
        try:
            return calibration.from_camera_info(info, size, rectified)
        except InputError as error:
            topic = self._topics.get("depth_info" if stream == "depth" else "color_info")
            raise InputError(f"on {topic}, {error}") from error

    def _color(self, capture: Capture, image: Any, frame: Frame) -> Array:
        frames = (capture.depth.header.frame_id, image.header.frame_id)
        pose = self._given_pose or (
            IDENTITY if frames[0] == frames[1] else self._transforms.between(*frames)
        )
        cure = "turn on the driver's alignment, or publish TF or set camera.depth_to_color"
        if pose is None:
            raise InputError(f"nothing links its frame '{frames[1]}' to '{frames[0]}'; {cure}")
        color = self._decoder.color(image)
        if capture.color_info is None:
            if pose == IDENTITY and color.shape[:2] == frame.depth_mm.shape:
                return color
            raise InputError("it is not aligned with depth and has no camera_info; publish one")
        lens = self._lens(capture.color_info, color.shape[1::-1], "color")
        if (lens.height, lens.width) != color.shape[:2]:
            raise InputError("its camera_info is for another resolution; restart the driver")
        return register_color(color, lens, frame.depth_mm, frame.intrinsics, pose)
