"""Our stages' types to and from our messages. Nothing is rounded, so live and offline agree."""

import math
from dataclasses import astuple
from typing import Any

import numpy as np

from pig_weight_ros import msg
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import SHAPE, Crop, Window
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.ros.sensor_messages import (
    from_time,
    packed,
    to_camera_info,
    to_header,
    to_image,
    to_time,
)
from pig_weight_ros.stages.outlining import Outline
from pig_weight_ros.stages.patch import Patch
from pig_weight_ros.stages.quality import GatedFrame, Verdict
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Back, Item, Passage, Pig, Report, Sighting
from pig_weight_ros.stages.weight import Record


def gated_to_message(gated: GatedFrame) -> Any:
    frame = gated.frame
    header = to_header(frame.stamp_ns, frame.source)
    message = msg.GatedFrame(
        header=header, verdict=int(gated.verdict), view_stamp=to_time(gated.view_ns)
    )
    if gated.verdict is not Verdict.REPEAT:
        message.depth = to_image(header, frame.depth_mm)
        message.camera_info = to_camera_info(header, frame.intrinsics)
        if frame.color_bgr is not None:
            message.color = to_image(header, frame.color_bgr)
    return message


def gated_from_message(message: Any, view: Any) -> GatedFrame:
    """`view` is the message with the pixels: this one, or the one that it repeats."""
    info = view.camera_info
    lens = Intrinsics.from_matrix(info.width, info.height, info.k, info.d, info.distortion_model)
    depth = np.frombuffer(view.depth.data, np.uint16).reshape(lens.height, lens.width)
    color = _unpacked(view.color.data, np.uint8, (*depth.shape, 3))
    frame = Frame(from_time(message.header.stamp), message.header.frame_id, depth, lens, color)
    return GatedFrame(frame, Verdict(message.verdict), from_time(message.view_stamp))


def pigs_to_message(report: Report[Pig], end_of_stream: bool) -> Any:
    pigs = [
        msg.Pig(
            sighting=_sighting_to_message(pig.sighting),
            window=np.array(astuple(pig.outline.crop.window), float),
            height_m=packed(pig.outline.crop.height_m, "f"),
            in_view=packed(pig.outline.crop.in_view),
            color_bgr=packed(pig.outline.crop.color_bgr),
            beliefs=packed(pig.outline.beliefs),
            keypoints_m=pig.outline.keypoints_m.ravel(),
            ground_m=pig.ground_m,
        )
        for pig in report.items
    ]
    return msg.PigArray(report=_report_to_message(report, end_of_stream), pigs=pigs)


def pigs_from_message(message: Any) -> Report[Pig]:
    pigs = []
    for pig in message.pigs:
        crop = Crop(
            Window(*pig.window.tolist()),
            np.frombuffer(pig.height_m, np.float32).reshape(SHAPE),
            np.frombuffer(pig.in_view, bool).reshape(SHAPE),
            _unpacked(pig.color_bgr, np.uint8, (*SHAPE, 3)),
        )
        beliefs = np.frombuffer(pig.beliefs, np.uint8).reshape(-1, *SHAPE)
        outline = Outline(crop, beliefs, pig.keypoints_m.reshape(-1, 3))
        pigs.append(Pig(_sighting_from_message(pig.sighting), outline, pig.ground_m))
    return _report_from_message(message.report, pigs)


def backs_to_message(report: Report[Back], end_of_stream: bool) -> Any:
    backs = []
    for back in report.items:
        message = msg.Back(
            sighting=_sighting_to_message(back.sighting),
            features=_features(back.features),
            frames=back.frames,
        )
        if patch := back.patch:
            message.cell_m, message.height_m = patch.cell_m, packed(patch.height_m, "f")
            message.color_bgr = packed(patch.color_bgr)
        backs.append(message)
    return msg.BackArray(report=_report_to_message(report, end_of_stream), backs=backs)


def backs_from_message(message: Any) -> Report[Back]:
    backs = []
    for back in message.backs:
        heights, color = (
            _unpacked(back.height_m, np.float32, SHAPE),
            _unpacked(back.color_bgr, np.uint8, (*SHAPE, 3)),
        )
        patch = None if heights is None else Patch(back.cell_m, heights, color)
        features = {feature.name: feature.value for feature in back.features}
        backs.append(Back(_sighting_from_message(back.sighting), features, back.frames, patch))
    return _report_from_message(message.report, backs)


def record_to_message(record: Record) -> Any:
    fields = record.as_dict() | {
        "features": _features(record.features),
        "keypoints_px": _pixels(np.array(record.keypoints_px or [[math.nan] * 2] * 5)),
        "keypoints_visible": record.keypoints_visible or [False] * 5,
        "floor": record.floor.numbers if record.floor else [],
    }
    del fields["stamp"]
    return msg.WeightEstimate(
        header=to_header(record.stamp_ns, record.source),
        **{name: math.nan if value is None else value for name, value in fields.items()},
    )


def record_from_message(message: Any, final: bool) -> Record:
    stamp_ns = from_time(message.header.stamp)
    numbers = ("weight_kg", "low_kg", "high_kg", "confidence", "posture_score")
    return Record(
        Passage(message.passage_id, stamp_ns, message.direction, final),
        stamp_ns,
        message.source,
        message.model_id,
        _refusal(message.reason),
        calibrated=message.calibrated,
        floor=Floor.from_numbers(message.floor),
        frames_used=message.frames_used,
        features={feature.name: feature.value for feature in message.features},
        **{
            name: getattr(message, name)
            for name in numbers
            if not math.isnan(getattr(message, name))
        },
    )


def _unpacked(data: Any, kind: type, shape: tuple[int, ...]) -> Array | None:
    return np.frombuffer(data, kind).reshape(shape) if len(data) else None


def _refusal(code: str) -> Refusal | None:
    return Refusal[code.upper()] if code else None


def _features(features: dict[str, float]) -> list[Any]:
    return [msg.Feature(name=name, value=value) for name, value in features.items()]


def _pixels(points: Array) -> list[Any]:
    return [msg.Pixel(u=u, v=v) for u, v in points.tolist()]


def _sighting_to_message(sighting: Sighting) -> Any:
    return msg.Sighting(
        passage_id=sighting.passage_id,
        stamp=to_time(sighting.stamp_ns),
        keypoints_px=_pixels(sighting.keypoints_px),
        visible=sighting.visible.tolist(),
        posture_score=sighting.posture_score,
        unseen_share=sighting.unseen_share,
        view_slope=sighting.view_slope,
        refusal=sighting.refusal.code if sighting.refusal else "",
    )


def _sighting_from_message(message: Any) -> Sighting:
    return Sighting(
        message.passage_id,
        from_time(message.stamp),
        np.array([(pixel.u, pixel.v) for pixel in message.keypoints_px]),
        np.array(message.visible),
        message.posture_score,
        message.unseen_share,
        message.view_slope,
        _refusal(message.refusal),
    )


def _report_to_message(report: Report[Item], end_of_stream: bool) -> Any:
    passages = [
        msg.Passage(
            passage_id=passage.passage_id,
            first_seen=to_time(passage.stamp_ns),
            direction=passage.direction,
            closed=passage.closed,
            keypoints_m=[] if passage.keypoints_m is None else passage.keypoints_m.ravel().tolist(),
        )
        for passage in report.passages
    ]
    return msg.ReportHeader(
        header=to_header(report.stamp_ns, report.source),
        end_of_stream=end_of_stream,
        floor=report.floor.numbers if report.floor else [],
        passages=passages,
    )


def _report_from_message(message: Any, items: list[Item]) -> Report[Item]:
    passages = [
        Passage(
            passage.passage_id,
            from_time(passage.first_seen),
            passage.direction,
            passage.closed,
            np.reshape(passage.keypoints_m, (-1, 3)) if passage.keypoints_m else None,
        )
        for passage in message.passages
    ]
    floor = Floor.from_numbers(message.floor)
    return Report(from_time(message.header.stamp), message.header.frame_id, passages, items, floor)
