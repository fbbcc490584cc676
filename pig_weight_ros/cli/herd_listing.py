"""The herd's lists for a terminal. Plain columns: a rich table takes seconds on a large herd."""

from typing import Any

from pig_weight_ros.tables import KG_PER

_GROWTH = {
    "weight_kg": "Weight {}",
    "gain_kg_per_day": "Gain {}/d",
    "gain_low_kg_per_day": "90% from",
    "gain_high_kg_per_day": "to",
    "recent_gain_kg_per_day": "Last 14 d",
    "ship_date": "Ready",
    "feed_kg_per_day": "Feed {}/d",
    "last_date": "Last weighed",
}
_ANIMAL = {"animal_id": "Animal", "pen": "Pen"}
_TITLES = {
    "growth": _ANIMAL | _GROWTH,
    "daily": {"animal_id": "Animal", "date": "Date", "weight_kg": "Weight {}"},
    "pens": {"pen": "Pen", "animals": "Pigs"} | _GROWTH | {"sd_kg": "SD", "drift_share": "Drift"},
    "shipping": _ANIMAL
    | {"weight_kg": "Weight {}", "status": "Status", "ship_date": "Ready", "ship_by_date": "Over"},
    "alerts": {"date": "Raised", "cleared": "Ended", "kind": "Alert"} | _ANIMAL | {"text": ""},
}


def print_records(kind: str, records: list[dict[str, Any]], unit: str) -> None:
    columns = []
    for name, title in _TITLES[kind].items():
        cells = [title.format(unit), *(_cell(name, record[name], unit) for record in records)]
        width, pad = max(map(len, cells)), str.rjust if "_kg" in name else str.ljust
        columns.append([pad(cell, width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _cell(name: str, value: Any, unit: str) -> str:
    if value is None:
        return "-"
    if "_kg" in name:
        return f"{value / KG_PER[unit]:.{2 if name.endswith('day') else 1}f}"
    text = f"{value:+.1%}" if name.endswith("share") else str(value)
    return text if text.isprintable() else repr(text)  # a name must not steer the terminal
