"""`weigh` on one core beside the papers' recipes, on the same simulated frames, in one run.

The fusion paper's network needs the `train` extra.
"""

import shutil
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from common import print_table, timed

import aisles
import recipes

from pig_weight_ros.camera.calibration import to_file
from pig_weight_ros.cores import core_count
from pig_weight_ros.models.folder import Model
from pig_weight_ros.models.network import Network
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.bag_writer import write_bag
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.settings import Settings

SCENES = {
    "single file": {"pigs": 16},
    "single file, with colour": {"pigs": 16, "color": True},
    "single file, wide lens at 3 m": {"pigs": 16, "camera": "stereo", "height_m": 3.0},
    "nose to tail": {"traffic": "nose_to_tail", "pigs": 20},
    "three abreast, wide lens": {"traffic": "side_by_side", "pigs": 36, "camera": "stereo"},
}


def seconds_each(work, items):
    started = time.perf_counter()
    for item in items:
        work(item)
    return (time.perf_counter() - started) / len(items)


def weigh(frames):
    return [record for record, _ in Pipeline(Settings(), Model.load()).run(frames)]


def weigh_bag(folder, frames, write=write_bag):
    """The median of three runs."""
    write(folder / "bag", frames)
    runs = sorted(timed("weigh", folder / "bag", "--json", one_core=True) for _ in range(3))
    shutil.rmtree(folder / "bag")
    return runs[1]


def filter_and_cluster(frame):
    points = recipes.points_of(frame)
    recipes.dbscan(points[recipes.statistical_filter(points)])


def rates(folder, frames):
    seconds, megabytes = weigh_bag(folder, frames)
    return len(frames) / seconds_each(weigh, [frames]), len(frames) / seconds, megabytes


def against_the_papers(folder):
    rows = []
    for name, scene in SCENES.items():
        frames = aisles.with_pigs(aisles.aisle(**scene))
        pipeline, whole, megabytes = rates(folder, frames)
        theirs = 1 / seconds_each(filter_and_cluster, frames[100:500:100])
        cells = [f"{value:.0f}" for value in (pipeline, whole, megabytes)]
        rows.append((name, len(frames), *cells, f"{theirs:.2f}", f"{whole / theirs:.0f}"))
    for name, options in (("", {}), (", wide lens, colour", {"camera": "stereo", "color": True})):
        frames = aisles.empty(3000, **options)
        rows.append((f"empty{name}", len(frames), *(f"{v:.0f}" for v in rates(folder, frames))))
    columns = ("Pipeline fps", "weigh fps", "weigh MB", "Open3D recipe fps", "Times faster")
    print_table(("Simulated, 640x480 at 30 Hz", "Frames", *columns), rows)
    if find_spec("timm"):
        backs = weigh(aisles.with_pigs(aisles.aisle(pigs=1, color=True)))[0].backs
        size, inputs = recipes.write_fusion_network(folder / "paper.onnx", backs)
        seconds = seconds_each(Network(folder / "paper.onnx").run, inputs)
        print(f"The fusion network, {size / 1e6:.0f} M parameters: {1 / seconds:.2f} fps\n")


def by_size(folder, start_up_s):
    writers = {
        "raw": write_bag,
        "PNG and JPEG": lambda path, frames: aisles.write_compressed_bag(path, frames, "png"),
        "RVL and JPEG": lambda path, frames: aisles.write_compressed_bag(path, frames, "rvl"),
        "PointCloud2": aisles.write_cloud_bag,
    }
    rows = []
    for width, height in ((640, 480), (848, 480), (1280, 720)):
        lens = aisles.wide_lens(width, height)
        frames = aisles.with_pigs(aisles.aisle(pigs=4, camera="stereo", color=True, lens=lens))
        seconds = [weigh_bag(folder, frames, write)[0] - start_up_s for write in writers.values()]
        cells = [f"{1000 * value / len(frames):.1f}" for value in seconds]
        rows.append((f"{width}x{height}", f"{width * height / (640 * 480):.1f}", *cells))
    print_table(("weigh, ms a frame", "Pixels", *writers), rows)


def by_pigs():
    rows = []
    for count in (1, 2, 3, 6):
        frames = aisles.with_pigs(aisles.together(count))
        seconds = min(seconds_each(weigh, [frames]) for _ in range(3))
        rows.append((count, len(weigh(frames)), f"{1000 * seconds / len(frames):.1f}"))
    print_table(("Pigs at once", "Records", "Pipeline, ms a frame"), rows)


def start_up(folder):
    frames = aisles.with_pigs(aisles.aisle(pigs=4))
    write_picture(folder / "still.png", frames[45].depth_mm)
    to_file(folder / "camera.yaml", frames[45].intrinsics)
    for number in range(12):
        write_bag(folder / "bags" / str(number), frames)
    still = ("weigh", folder / "still.png", "--camera-info", folder / "camera.yaml")
    seconds = {
        "--help": min(timed("--help", one_core=True)[0] for _ in range(3)),
        "one still": min(timed(*still, one_core=True)[0] for _ in range(3)),
        "12 bags on one core": timed("weigh", folder / "bags", one_core=True)[0],
        f"12 bags on {core_count()} cores": timed("weigh", folder / "bags")[0],
    }
    print_table(("Command", "Seconds"), [(name, f"{s:.2f}") for name, s in seconds.items()])
    return seconds["one still"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        against_the_papers(Path(scratch))
        by_size(Path(scratch), start_up(Path(scratch)))
        by_pigs()
