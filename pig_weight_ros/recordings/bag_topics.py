"""Finds a camera's topics among those that a bag holds."""

import re
from collections.abc import Mapping

from pig_weight_ros.camera.assembly import Stream
from pig_weight_ros.camera.decoding import DEPTH_ENCODINGS
from pig_weight_ros.errors import InputError
from pig_weight_ros.settings import CameraSettings

POINTS = "points"  # stands for a cloud's encoding
_COLOR = re.compile(r"rgb|bgr|yu[vy]|uyvy|bayer|^jpe?g$")


def choose_topics(
    encodings: Mapping[str, str], infos: list[str], settings: CameraSettings
) -> dict[Stream, str]:
    """`encodings` has each image topic's encoding or format, and each cloud topic as `POINTS`."""
    topics: dict[Stream, str] = {"depth": _depth(encodings, settings.depth_topic)}
    colors = [
        t
        for t, encoding in encodings.items()
        if _COLOR.search(encoding) and "depth" not in t.lower()
    ]
    if settings.color_topic != "none" and colors:
        topics["color"] = _named(settings.color_topic, colors) or max(
            colors, key=lambda t: _shared(topics["depth"], t)
        )
    wanted: list[tuple[Stream, Stream, str]] = [
        ("depth", "depth_info", settings.depth_info_topic),
        ("color", "color_info", settings.color_info_topic),
    ]
    for image, info, name in wanted:
        if image in topics and (found := _named(name, infos) or _sibling(topics[image], infos)):
            topics[info] = found
    return topics


def _depth(encodings: Mapping[str, str], wanted: str) -> str:
    """Of one camera's several forms of depth, its native raw image has the widest, truest view."""
    ranks = {
        topic: (
            encoding == POINTS,
            "depth" not in topic.lower() and "stereo" not in topic,
            "aligned" in topic or "_to_" in topic,
            encoding not in DEPTH_ENCODINGS,
            "jpeg" in encoding,
        )
        for topic, encoding in encodings.items()
        if encoding == POINTS or encoding.startswith(DEPTH_ENCODINGS) or "depth" in topic.lower()
    }
    best = [topic for topic, rank in ranks.items() if rank == min(ranks.values())]
    if choice := _named(wanted, list(encodings)) if wanted else len(best) == 1 and best[0]:
        return choice
    found = ", ".join(f"{topic} ({encoding.strip()})" for topic, encoding in encodings.items())
    if not found:
        raise InputError(
            "holds no images or clouds; record the camera's depth and camera_info topics"
        )
    cure = "name one with --depth-topic" if best else "record a 16-bit or float depth topic"
    raise InputError(f"no single depth topic among {found}; {cure}")


def _named(name: str, topics: list[str]) -> str | None:
    return next((topic for topic in topics if name and topic.strip("/") == name.strip("/")), None)


def _shared(topic: str, other: str) -> int:
    pairs = zip(topic.strip("/").split("/"), other.strip("/").split("/"), strict=False)
    return next((i for i, (a, b) in enumerate(pairs) if a != b), topic.count("/"))


def _sibling(image: str, infos: list[str]) -> str | None:
    """The info in the image's own folder. Transports and the RealSense SDK add one level to it."""
    image = re.sub(r"/(compressed|compressedDepth|data)$", "", image).strip("/")
    best = max(infos, key=lambda info: _shared(image, info), default=None)
    return best if best and _shared(image, best) >= image.count("/") else None
