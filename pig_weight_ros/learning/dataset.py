"""A dataset: `dataset.json`, `records.jsonl`, and each weighed passage's frames in `backs/`.

Its patches and features come from the stages that serve, so a network meets nothing new in a barn.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.animals import Row, Weighing
from pig_weight_ros.models.folder import Model, check_new_folder
from pig_weight_ros.stages.patch import Patch
from pig_weight_ros.stages.reports import Back, Passage, Sighting
from pig_weight_ros.stages.weight import Record, weigh_passage

FORMAT_VERSION = 1
HEADER, RECORDS = "dataset.json", "records.jsonl"


def is_dataset(path: Path) -> bool:
    if not (path / HEADER).is_file():
        return False
    try:
        version = json.loads((path / HEADER).read_bytes())["format_version"]
    except (ValueError, LookupError, TypeError):
        version = None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: the dataset is damaged, or needs a newer pig_weight_ros; build it again"
        )
    return True


def write_dataset(folder: Path, passages: Iterable[tuple[Record, Row]], origin: str) -> int:
    """Each record comes with more fields for its row. Returns how many were written."""
    check_new_folder(folder)
    (folder / "backs").mkdir(parents=True)
    seen = set()
    with (folder / RECORDS).open("w") as file:
        for record, extra in passages:
            if record.passage.passage_id not in seen:
                seen.add(record.passage.passage_id)
                row = record.as_dict() | extra
                if backs := [back for back in record.backs if back.patch]:
                    row |= {"backs": f"{len(seen):06d}.npz", "back_count": len(backs)}
                    _write_backs(folder / "backs" / row["backs"], backs)
                file.write(json.dumps(row) + "\n")
    # Written last: a folder without it is an interrupted build, not a dataset.
    (folder / HEADER).write_text(
        json.dumps({"format_version": FORMAT_VERSION, "origin": origin}) + "\n"
    )
    return len(seen)


def label_dataset(folder: Path, weighings: list[Weighing]) -> int:
    """Write each single animal's tag and scale weight into its records. Returns how many."""
    labels = {
        record["passage_id"]: {"animal_id": weighing.animal, "scale_kg": weighing.scale_kg}
        for weighing in weighings
        if weighing.head_count == 1
        for record in weighing.records
    }
    rows = [json.loads(line) for line in (folder / RECORDS).read_text().splitlines()]
    draft = folder / f"{RECORDS}.partial"
    draft.write_text(
        "".join(json.dumps(row | labels.get(row["passage_id"], {})) + "\n" for row in rows)
    )
    draft.replace(folder / RECORDS)
    return len(labels)


def read_backs(folder: Path, row: Row) -> list[Back]:
    if "backs" not in row:
        return []
    path = folder / "backs" / Path(row["backs"]).name
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except Exception as error:  # zip, zlib and NumPy each have their own
        raise InputError(f"{path}: missing or damaged; build the dataset again") from error
    backs = []
    for index, (cell_m, posture, unseen, slope) in enumerate(arrays["views"].tolist()):
        pixels, visible = np.array(row["keypoints_px"]), np.array(row["keypoints_visible"])
        sighting = Sighting(
            row["passage_id"],
            round(row["stamp"] * 1e9),
            pixels,
            visible,
            posture,
            unseen,
            slope,
            None,
        )
        features = dict(
            zip(arrays["names"].tolist(), arrays["features"][index].tolist(), strict=True)
        )
        patch = Patch(
            cell_m, arrays[f"height{index}"].astype(np.float32), arrays.get(f"color{index}")
        )
        backs.append(Back(sighting, features, 1, patch))
    return backs


def reweigh(folder: Path, rows: list[Row], model: Model) -> list[Row]:
    """The records as another model would give them. One without stored frames stays as it is."""
    results = []
    for row in rows:
        if backs := read_backs(folder, row):
            passage = Passage(row["passage_id"], backs[0].sighting.stamp_ns, row["direction"], True)
            floor = Floor.from_numbers(row.get("floor") or ())
            row = row | weigh_passage(passage, backs, row["source"], model, floor).as_dict()
        results.append(row)
    return results


def _write_backs(path: Path, backs: list[Back]) -> None:
    arrays, views = {}, []
    for index, back in enumerate(backs):
        patch, sighting = back.patch, back.sighting
        assert patch is not None
        views.append(
            (patch.cell_m, sighting.posture_score, sighting.unseen_share, sighting.view_slope)
        )
        arrays[f"height{index}"] = patch.height_m.astype(np.float16)
        if patch.color_bgr is not None:
            arrays[f"color{index}"] = patch.color_bgr
    arrays |= {
        "views": np.array(views),
        "names": np.array(list(backs[0].features)),
        "features": np.array([list(back.features.values()) for back in backs]),
    }
    np.savez_compressed(path, **arrays)  # type: ignore[arg-type]
