"""A made-up batch of finishers, for the demo and the benchmark. It tells nothing about accuracy."""

from collections.abc import Iterator
from datetime import date, datetime, time

import numpy as np

from pig_weight_ros.herd.importing import Weight


def simulated_batch(
    last_day: date, pens: int = 3, pigs: int = 24, days: int = 90, visits: int = 4, seed: int = 0
) -> Iterator[Weight]:
    """`pigs` a pen. In the first pen one stalls and one goes missing; the last has no tags."""
    rng = np.random.default_rng(seed)
    kg = rng.normal(34, 3.5, (pens, pigs)) - 4 * (np.arange(pens)[:, None] % 3)
    vigour, build = rng.normal(1, 0.08, kg.shape), rng.normal(1, 0.02, kg.shape)
    for left in range(days - 1, -1, -1):
        day = last_day.toordinal() - left
        midnight = datetime.combine(date.fromordinal(day), time()).timestamp()
        vigour[0, 0] *= 0.2 if left == 14 else 1
        kg += vigour * (1.02 - ((kg - 85) / 110) ** 2)
        seen = (kg * build * rng.normal(1, 0.007, kg.shape))[..., None]
        seen = (seen * rng.normal(1, 0.02, (pens, pigs, visits))).round(1)
        stamps = midnight + rng.uniform(5, 21, seen.shape) * 3600
        refused = rng.random(seen.shape) < 0.08
        for at in np.ndindex(seen.shape):
            pen, pig, visit = at
            if (pen, pig) != (0, 1) or left > 3:
                tag = "" if 0 < pen == pens - 1 else f"999{pen + 1:08d}{pig + 1:04d}"
                yield Weight(
                    f"simulated-{day}-{pen}-{pig}-{visit}",
                    float(stamps[at]),
                    day,
                    "simulated",
                    f"Simulated {pen + 1}",
                    tag,
                    "simulated",
                    None if refused[at] else float(seen[at]),
                    "",
                    "",
                )
