"""The hull-concavity cut of head and tail, on real silhouettes with part labels and weights.

There is no depth here, so the network cannot guide the cut. The silhouette's thick core does.
"""

import csv

from common import print_table, real_data

import cv2
import numpy as np

from pig_weight_ros.camera.crop import CELLS_PER_TRUNK, CENTRE, SHAPE
from pig_weight_ros.stages.silhouette import slice_trunk


def opened(mask, share):
    """The largest piece that a disc can sweep, whose radius is this share of the thickest
    part's."""
    inside = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius = share * inside.max()
    _, labels = cv2.connectedComponents((inside > radius).astype(np.uint8))
    centres = labels == labels.flat[inside.argmax()]
    return mask & (cv2.distanceTransform((~centres).astype(np.uint8), cv2.DIST_L2, 5) <= radius + 1)


def cut_trunk(silhouette):
    core = opened(silhouette, 0.65)
    points, rest = (np.argwhere(mask)[:, ::-1] for mask in (core, silhouette & ~core))
    centre, axis = points.mean(axis=0), np.linalg.eigh(np.cov(points.T))[1][:, 1]
    axis *= np.sign(np.median((rest - centre) @ axis))  # a head is bigger than a tail
    turn = np.array([axis, (-axis[1], axis[0])]) * CELLS_PER_TRUNK / np.ptp(points @ axis)
    to_crop = np.c_[turn, CENTRE - turn @ centre]
    slices = slice_trunk(
        *(cv2.warpAffine(np.float32(m), to_crop, SHAPE[::-1]) for m in (core, silhouette))
    )

    trunk = opened(silhouette, 0.3)  # without legs
    cells = np.argwhere(trunk)[:, ::-1] @ turn.T + to_crop[:, 2]
    forward = slices.normals[[0, -1], ::-1] * (1, -1)
    trunk[trunk] = ((cells - slices.rump) @ forward[0] > -1) & (
        (cells - slices.neck) @ forward[1] < 0
    )
    return trunk


def held_out_mae(areas, weights, days):
    errors = []
    for day in set(days):
        line = np.polyfit(np.log(areas[days != day]), np.log(weights[days != day]), 1)
        errors += list(np.exp(np.polyval(line, np.log(areas[days == day]))) - weights[days == day])
    return np.abs(errors).mean()


def main():
    folder = real_data() / "outlines"
    table = list(csv.DictReader((folder / "weights.csv").read_text().splitlines()))
    measures = {"whole silhouette": [], "our trunk": [], "labelled trunk": []}
    for row in table:
        picture = cv2.imread(str(folder / "masks" / row["mask"]))
        silhouette, labelled = picture.any(axis=2), (picture == (0, 0, 255)).all(axis=2)
        for found, mask in zip(
            measures.values(), (silhouette, cut_trunk(silhouette), labelled), strict=True
        ):
            found.append((mask.sum(), (mask & labelled).sum() / (mask | labelled).sum()))
    weights, days = (np.array([float(row[key]) for row in table]) for key in ("weight_kg", "day"))
    rows = []
    for name, found in measures.items():
        areas, ious = np.transpose(found)
        rows.append((name, f"{held_out_mae(areas, weights, days):.2f} kg", f"{ious.mean():.3f}"))
    print_table(
        (f"Real: area of {len(table)} outlines", "MAE, one day held out", "Trunk IoU"), rows
    )


if __name__ == "__main__":
    main()
