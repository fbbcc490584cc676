"""Records of made-up herds, for the code that needs no pictures."""

import json

import numpy as np

from pig_weight_ros.learning.animals import Weighing
from support.scenes import model

TYPICAL = {
    "envelope_volume_m3": (0.03, 3),
    "envelope_area_m2": (0.68, 2),
    "projection_area_m2": (0.275, 2),
    "shoulder_width_m": (0.31, 1),
    "belly_width_m": (0.27, 1),
    "hip_width_m": (0.3, 1),
    "length_m": (0.98, 1),
    "height_m": (0.69, 1),
    "volume_m3": (0.17, 3),
}
START_S = 1_700_000_000


def herd(count, offset=1.12, seed=0, scatter=0.035, slope=0.0):
    """Animals whose scale weight is `offset` times the prior's, give or take `scatter`."""
    rng, prior, animals = np.random.default_rng(seed), model().manifest.prior, []
    for number in range(count):
        size = np.cbrt(rng.uniform(0.6, 1.4))
        features = {
            name: value * size**power * rng.lognormal(0, 0.03)
            for name, (value, power) in TYPICAL.items()
        }
        camera_kg = float(np.exp(prior.log_kg(features)))
        record = {
            "passage_id": f"p{seed}-{number}",
            "stamp": START_S + 30.0 * number,
            "source": "aisle",
            "weight_kg": camera_kg,
            "low_kg": 0.9 * camera_kg,
            "high_kg": 1.11 * camera_kg,
            "posture_score": rng.uniform(70, 100),
            "features": features,
        }
        scale_kg = camera_kg * offset * (camera_kg / 100) ** slope * rng.lognormal(0, scatter)
        animals.append(Weighing(record["passage_id"], round(scale_kg, 1), (record,)))
    return animals


def write_records(path, animals, **extra):
    rows = (
        animal.records[0] | {name: value(number) for name, value in extra.items()}
        for number, animal in enumerate(animals)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path
