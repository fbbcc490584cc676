"""Weights in kg, lb or g, with either decimal mark."""

import re
import unicodedata
from dataclasses import dataclass
from statistics import median

from pig_weight_ros.errors import InputError
from pig_weight_ros.tables.headings import UNITS, unit_of
from pig_weight_ros.tables.table import Column

KG_PER = {"kg": 1.0, "lb": 0.45359237, "g": 0.001}
_HEAVIEST_HERD_KG = 350
_LIGHTEST_HERD_G = 800
_QUANTITY = re.compile(r"([-+]?[\d.,]*\d[.,]?(?:e[-+]?\d{1,2})?)([a-z]*)\.?")


@dataclass(frozen=True)
class Weights:
    kg: list[float | None]  # None for a blank; zeros and absurd values stay
    written: list[float | None]  # the numbers before any change of unit
    assumed_unit: str | None  # where nothing named one; tell the user


def read_weights(column: Column, unit: str | None = None) -> Weights:
    """A cell's own unit comes first, then `unit`, then the title's, then the size of a pig."""
    titled = unit_of(column.title)
    if unit and titled and unit != titled:
        raise InputError(f"{column.path}: {column.title!r} is not in {unit}; leave out the unit")
    unit = unit or titled
    quantities = column.parsed(lambda cell: _quantity(cell, unit))
    bare = [number for number, own in filter(None, quantities) if number > 0 and not own]
    assumed = _unit_by_size(column, median(bare)) if bare and not unit else None
    return Weights(
        [q[0] * KG_PER[q[1] or unit or assumed or "kg"] if q else None for q in quantities],
        [q[0] if q else None for q in quantities],
        assumed,
    )


def _unit_by_size(column: Column, typical: float) -> str:
    if _HEAVIEST_HERD_KG < typical < _LIGHTEST_HERD_G:
        raise InputError(
            f"{column.path}: {column.title} is about {typical:g}, too much for kg; "
            f"give the unit, as in '{column.title} (lb)'"
        )
    return "kg" if typical <= _HEAVIEST_HERD_KG else "g"


def _quantity(cell: str, unit: str | None) -> tuple[float, str | None]:
    plain = unicodedata.normalize("NFKC", cell).lower()
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))|\s+(?=[a-z])", "", plain)
    match = _QUANTITY.fullmatch(text.replace("\u2212", "-").lstrip("'"))
    if not match or (match[2] and match[2] not in UNITS):
        raise ValueError("is not a weight; write a number, such as 84.5, or leave it empty")
    digits, own = match[1], UNITS.get(match[2])
    # 46,500 is thousands only in grams: no pig weighs 46 tonnes, or 46 grams.
    if (own or unit) == "g" and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", digits):
        digits = re.sub("[.,]", "", digits)
    elif grouped := re.fullmatch(r"(-?\d{1,3}([.,])\d{3})(?!\2)([.,]\d+)", digits):
        digits = grouped[1].replace(grouped[2], "") + grouped[3]
    try:
        return float(digits.replace(",", ".")), own
    except ValueError:
        raise ValueError("has more than one decimal mark; write it as 84.5") from None
