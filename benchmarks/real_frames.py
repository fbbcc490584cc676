"""The shipped model on real depth frames. Nothing is fitted to any of them."""

import argparse
from dataclasses import replace
from pathlib import Path

from common import print_table, real_data, real_frame

import cv2
import numpy as np

from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.drawing import annotate, instance_mask
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.bags import Bag
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.stills import draw_still

SCALE_KG = 99.1
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pictures", type=Path, metavar="DIR", help="write a picture of each")
parser.add_argument("--model", default="")
ARGS = parser.parse_args()
DATA, MODEL = real_data(), Model.load(ARGS.model)


def weigh(frame, pictures=None):
    results = list(Pipeline(Settings(), MODEL).run([frame]))
    if pictures:
        records = {record.passage.passage_id: record for record, _ in results}
        write_picture(
            pictures / f"{frame.source}.png", annotate(frame, [pig for _, pig in results], records)
        )
    return results


def weighed(results):
    return [record for record, _ in results if record.weight_kg]


def turned(frame):
    lens = frame.intrinsics
    lens = Intrinsics(lens.height, lens.width, lens.fy, lens.fx, lens.cy, lens.width - 1 - lens.cx)
    return replace(frame, depth_mm=np.rot90(frame.depth_mm).copy(), intrinsics=lens)


def crate(pictures):
    frames = [real_frame(path) for path in sorted((DATA / "crate/depth").iterdir())]
    results = [weigh(frame, pictures) for frame in frames]
    single = [
        (frame, weighed(r)[0])
        for frame, r in zip(frames, results, strict=True)
        if len(weighed(r)) == 1
    ]
    right = sum(record.keypoints_px[0][0] > record.keypoints_px[-1][0] for _, record in single)
    moves = [
        abs(again[0].weight_kg / record.weight_kg - 1) if len(again) == 1 else 1
        for frame, record in single
        for again in [weighed(weigh(turned(frame)))]
    ]
    # A gate or wall in the trunk stands over the back, and would be far from the trunk's median.
    trunks = [pig.outline.crop.height_m[pig.outline.inner_trunk] for r in results for _, pig in r]
    foreign = max(np.mean(heights > np.nanmedian(heights) + 0.12) for heights in trunks)
    refusals = [
        f"{f.source}: {x.refusal.code}"
        for f, r in zip(frames, results, strict=True)
        for x, _ in r
        if x.refusal
    ]
    yield "crate", "stills with exactly one weight", f"{len(single)} of {len(frames)}"
    yield "crate", "with the head on the right", f"{right} of {len(single)}"
    yield "crate", "refused", ", ".join(refusals) or "none"
    yield "crate", "trunk that stands 12 cm over the back, worst still", f"{foreign:.1%}"
    yield (
        "crate",
        "change on turning by 90 degrees, 9 in 10 under",
        f"{np.quantile(moves, 0.9):.1%}",
    )


def sorter(pictures):
    found = []
    for path in sorted((DATA / "sorter/depth").iterdir()):
        frame = real_frame(path)
        ((record, pig),) = weigh(frame, pictures)
        ours, theirs = (
            instance_mask(frame, [pig]) > 0,
            cv2.imread(str(DATA / "sorter/mask" / path.name), 0) > 0,
        )
        found.append(record.weight_kg)
        yield (
            "sorter",
            f"{path.stem}: mask IoU",
            f"{(ours & theirs).sum() / (ours | theirs).sum():.3f}",
        )
        yield (
            "sorter",
            f"{path.stem}: against {SCALE_KG} kg",
            f"{record.summary}, {record.weight_kg / SCALE_KG - 1:+.1%}",
        )
    yield "sorter", "difference between the frames", f"{max(found) / min(found) - 1:.1%}"


def others(pictures):
    office = Bag(DATA / "bags/realsense_viewer.bag", Settings().camera).frames(print, print)
    for name, results in (
        ("pen", weigh(real_frame(DATA / "pen/depth_m.csv"), pictures)),
        ("lying_sow", weigh(real_frame(DATA / "lying_sow/depth_mm.txt"), pictures)),
        ("office", list(Pipeline(Settings(), MODEL).run(office))),
    ):
        yield name, "records", ", ".join(record.summary for record, _ in results) or "none"


def empty_scenes(count=150):
    stills = (
        draw_still(np.random.default_rng((77, number)), empty=True) for number in range(count)
    )
    yield (
        "simulated",
        f"weights in {count} cluttered scenes without pigs",
        sum(len(weighed(weigh(s.frame))) for s in stills),
    )


if __name__ == "__main__":
    folder = ARGS.pictures
    print_table(
        ("Real set", "Measure", "Result"),
        [*crate(folder), *sorter(folder), *others(folder), *empty_scenes()],
    )
