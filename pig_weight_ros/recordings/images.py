"""Depth stored as files: PNG, TIFF, NPY, a table of numbers, or a PLY or PCD cloud."""

import csv
import re
from pathlib import Path

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import to_millimetres
from pig_weight_ros.camera.intrinsics import MAX_PIXELS, check_size
from pig_weight_ros.camera.pictures import decode_picture
from pig_weight_ros.errors import InputError

PICTURES = (".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg", ".bmp")
TABLES = (".csv", ".tsv", ".txt")
CLOUDS = (".ply", ".pcd")
SUFFIXES = (*PICTURES, *TABLES, *CLOUDS, ".npy")
MAX_FILE_BYTES = 128 << 20
_LARGEST_METRES = 100  # no camera sees this far, and none measures a pig from this few millimetres


def read_depth(path: Path, integer_unit_m: float = 0.001) -> Array:
    """Millimetres, as `Frame` holds them."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            "not a kind of file that holds depth; give a bag, PNG, TIFF, NPY, CSV, PLY or PCD"
        )
    if suffix in PICTURES:
        depth = decode_picture(_read_bytes(path), color=False)
    else:
        depth = _read_table(path) if suffix in TABLES else _read_array(path)
    if depth.dtype.kind == "f":
        readings = depth[np.isfinite(depth) & (depth > 0)]
        if readings.size and np.median(readings) > _LARGEST_METRES:
            depth = depth * integer_unit_m
    return to_millimetres(depth, integer_unit_m)


def read_cloud(path: Path) -> Array:
    """(n, 3)."""
    import open3d as o3d  # a third of a second, which `check` and the bag player need not spend

    data = _read_bytes(path)
    declared = re.search(rb"^(?:element vertex|POINTS) +(\d+)", data[:4096], re.MULTILINE)
    if declared is None or int(declared[1]) > min(MAX_PIXELS, 30 * len(data)):
        raise InputError("not a whole PLY or PCD cloud of up to 12 million points; export it again")
    if data.startswith(b"ply") and not _ply_is_whole(data, int(declared[1])):
        raise InputError("the cloud is cut short; export or copy it again")
    with o3d.utility.VerbosityContextManager(o3d.utility.VerbosityLevel.Error):
        cloud = o3d.t.io.read_point_cloud(str(path), format=path.suffix[1:].lower())
    if cloud.is_empty():
        raise InputError("the cloud is empty, damaged or cut short; export it again")
    return cloud.point.positions.numpy()


def read_color(path: Path) -> Array:
    return decode_picture(_read_bytes(path), color=True)


def write_picture(path: Path, image: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def in_order(paths: list[Path]) -> list[Path]:
    """Sorted as people count: frame2 comes before frame10."""
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda digits: digits[0].zfill(24), p.name))


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            "larger than the limit of 128 MB for one image; check that it is one image"
        )
    return path.read_bytes()


def _read_array(path: Path) -> Array:
    try:
        array = np.load(path, mmap_mode="r").squeeze()
    except (ValueError, EOFError, AttributeError) as error:
        raise InputError("not a readable NumPy array; save it again with numpy.save") from error
    if array.ndim not in (2, 3) or array.dtype.kind not in "uif":
        raise InputError(
            f"holds {array.dtype} of shape {array.shape}; depth is one 2-D array of numbers"
        )
    check_size(array.shape[1], array.shape[0])
    return np.array(array)


def _read_table(path: Path) -> Array:
    """One image row a line. Lines of words above it and empty lines are passed over."""
    lines = _read_bytes(path).decode("utf-8-sig", "replace").splitlines()
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip(',; \t"')]
    last = numbered[-1][1].strip(" ") if numbered else ""
    separator = next((mark for mark in ";\t," if mark in last), " ")
    rows: list[Array] = []
    for number, line in numbered:
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
            row = np.array([cell.strip().replace(",", ".") or "0" for cell in cells], np.float32)
        except (ValueError, csv.Error) as error:
            numbers = sum(bool(re.fullmatch(r"[\d.,]+", cell)) for cell in line.split(separator))
            if not rows and 2 * numbers <= last.count(separator) + 1:
                continue  # mostly words: a title or a header
            raise InputError(f"line {number} is not all numbers ({error}); mend it") from error
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {number} has {len(row)} values, not {len(rows[0])}; save it again"
            )
        rows.append(row)
    if not rows:
        raise InputError("holds no table of depths; give one image row of numbers a line")
    # A separator at the end of every line is not a column.
    dangling = all(line.rstrip(" ").endswith(separator) for _, line in numbered[-len(rows) :])
    return np.array(rows)[:, : -1 if dangling else None]


def _ply_is_whole(data: bytes, points: int) -> bool:
    """Open3D returns a PLY that is cut short with made-up points at its end."""
    header, _, body = data.partition(b"end_header")
    if b"format ascii" in header:
        return body.count(b"\n") >= points
    vertex = header.partition(b"element vertex")[2].partition(b"element")[0]
    sizes = (
        (rb"u?char|u?int8", 1),
        (rb"u?short|u?int16", 2),
        (rb"u?int(32)?|float(32)?", 4),
        (rb"double|float64", 8),
    )
    return len(body) > points * sum(
        n * len(re.findall(rb"property (?:%s) " % kind, vertex)) for kind, n in sizes
    )
