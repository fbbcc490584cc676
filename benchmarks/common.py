"""What the benchmarks share. Import it first: it limits the libraries to one thread."""

import os
import subprocess
import sys
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from pig_weight_ros.startup import use_one_thread

use_one_thread()
sys.path.append(str(Path(__file__).parents[1] / "test"))  # for its camera and its message makers


def real_data() -> Path:
    folder = Path(os.environ.get("PIG_WEIGHT_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        raise SystemExit(f"no real data in {folder}; set PIG_WEIGHT_DATA")
    return folder


def real_frame(path: Path):
    """A depth file of one of the real sets, with that set's lens."""
    from pig_weight_ros.camera import calibration
    from pig_weight_ros.camera.frame import Frame
    from pig_weight_ros.recordings.images import read_depth

    lens = calibration.from_file(
        real_data() / path.relative_to(real_data()).parts[0] / "camera.yaml"
    )
    return Frame(0, path.stem, read_depth(path), lens)


def print_table(columns, rows) -> None:
    table = Table(*columns, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=200).print(table)


def timed(*words, one_core=False) -> tuple[float, float]:
    """Seconds and peak megabytes of one `pig-weight` command, start-up included."""
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if one_core else []
    command = [*pinned, "pig-weight", *map(str, words)]
    # Through a small parent, because a child's peak memory starts at its parent's.
    probe = (
        "import resource, subprocess, sys, time\n"
        "started = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)[2])"
    )
    result = subprocess.run([sys.executable, "-c", probe, *command], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split())
    return seconds, kilobytes / 1024
