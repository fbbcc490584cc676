"""The point-cloud paper's comparison on real frames: what frees the pig, and what filters do.

One test judges every method. The segment that holds the pig's mid-back is free if, seen from
above, it has a pig's length and width, and nearly all of it is off the floor.
"""

import argparse
from collections import Counter
from pathlib import Path

from common import print_table, real_data, real_frame

import cv2
import numpy as np
import recipes
from scipy.spatial import cKDTree

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.cores import on_every_core
from pig_weight_ros.drawing import instance_mask, label, shade_depth
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.settings import Settings

LENGTH_M, WIDTH_M = (0.7, 1.7), (0.15, 0.55)
STRAY_M = 0.03  # a stray point has fewer than four others this near
TURNS_DEG = (5, 10, 20)  # the paper gives no limit on the turn between normals


def is_free(points_m):
    if len(points_m) < 100:
        return False
    plan = points_m[:, :2] - points_m[:, :2].mean(axis=0)
    plan = plan @ np.linalg.eigh(plan.T @ plan)[1]
    width, length = np.ptp(np.quantile(plan, (0.005, 0.995), axis=0), axis=0)
    sized = LENGTH_M[0] < length < LENGTH_M[1] and WIDTH_M[0] < width < WIDTH_M[1]
    return sized and np.mean(points_m[:, 2] > 0.1) > 0.98


def segments(points):
    for radius_m in (0.01, 0.02, 0.025):
        yield f"DBSCAN, {radius_m} m", recipes.dbscan(points, radius_m)
    neighbourhoods = recipes.Neighbourhoods(points)
    for curvature in (0.01, 0.02, 0.05):
        for turn in TURNS_DEG:
            yield (
                f"Regions, {curvature}, {turn} degrees",
                neighbourhoods.grow_regions(curvature, turn),
            )


def strays(points):
    return cKDTree(points).query(points, [5])[0][:, 0] > STRAY_M


def compare(path):
    frame = real_frame(path)
    ((record, pig),) = Pipeline(Settings(), MODEL).run([frame])
    points, seen = recipes.points_of(frame), frame.depth_mm > 0
    ours, kept = instance_mask(frame, [pig])[seen] > 0, recipes.statistical_filter(points)
    points_m = record.floor.to_floor(points)
    back = cKDTree(points_m[kept]).query(pig.outline.keypoints_m[Keypoint.BACK], 200)[1]
    chosen = {"Our segmenter": ours}
    for name, labels in segments(points[kept]):
        held = labels[back][labels[back] >= 0]
        chosen[name] = np.zeros(len(points), bool)
        chosen[name][kept] = labels == np.bincount(held).argmax() if len(held) else False
    free = {name: is_free(points_m[members]) for name, members in chosen.items()}

    overlaps = {}
    if (mask := path.parents[1] / "mask" / path.name).exists():
        theirs = cv2.imread(str(mask), 0)[seen] > 0
        overlaps = {name: (m & theirs).sum() / (m | theirs).sum() for name, m in chosen.items()}
    if ARGS.pictures:
        write_picture(ARGS.pictures / f"{path.stem}.png", sheet(frame, chosen, free))

    removed, stray = np.ones(len(points), bool), strays(points)
    removed[kept] = False
    guided = recipes.Neighbourhoods(points).guided_filter()
    effects = {
        "Statistical filter: points removed, %": 100 * removed.mean(),
        "Statistical filter: the pig's points removed, %": 100 * removed[ours].mean(),
        "Statistical filter: strays removed, %": 100 * removed[stray].mean(),
        "Guided filter: strays moved to other points, %": 100 * (~strays(guided)[stray]).mean(),
        "Guided filter: the pig's points move, mm": 1000
        * np.linalg.norm(guided - points, axis=1)[ours].mean(),
    }
    return free, overlaps, effects


def sheet(frame, chosen, free):
    tiles = []
    for name, members in chosen.items():
        picture, mask = shade_depth(frame.depth_mm), np.zeros(frame.depth_mm.shape, bool)
        mask[frame.depth_mm > 0] = members
        picture[mask] = 0.4 * picture[mask] + ((0, 140, 0) if free[name] else (0, 0, 150))
        picture = cv2.resize(picture, (800, 800 * picture.shape[0] // picture.shape[1]))
        label(picture, name, 400, 0)
        tiles.append(picture)
    tiles += [0 * tiles[0]] * (-len(tiles) % 5)
    return np.vstack([np.hstack(tiles[start : start + 5]) for start in range(0, len(tiles), 5)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="write each frame's segments")
    ARGS, MODEL, results = parser.parse_args(), Model.load(), {}
    for name in ("crate", "sorter"):
        with on_every_core(compare, sorted((real_data() / name / "depth").iterdir())) as found:
            results[name] = list(found)
    freed = [
        Counter(m for free, _, _ in rows for m in free if free[m]) for rows in results.values()
    ]
    print_table(
        ("Real frames freed", *(f"{n}, of {len(rows)}" for n, rows in results.items()), "IoU"),
        [
            (m, *(f[m] for f in freed), ", ".join(f"{row[1][m]:.2f}" for row in results["sorter"]))
            for m in results["crate"][0][0]
        ],
    )
    print_table(
        ("Real frames, mean", *results),
        [
            (effect, *(f"{np.mean([r[2][effect] for r in rows]):.2f}" for rows in results.values()))
            for effect in results["crate"][0][2]
        ],
    )
