"""Writes config/pig_weight.yaml and docs/parameters.md from the settings."""

import json
import textwrap
from pathlib import Path

from pig_weight_ros.settings import bounds, described

ROOT = Path(__file__).parents[1]
INTRODUCTION = """\
# Parameters

Every node takes these as ROS parameters: `params_file:=FILE` for the launch file, or
`--ros-args -p NAME:=VALUE`. `weigh`, `check` and `herd` take the same file with `--params-file`,
and single values with `--set NAME=VALUE`. `config/pig_weight.yaml` lists the defaults; copy it and
keep what you change. A value outside its range is refused, with its name.

An active node takes a new `model` at once. To change another setting without a restart, take the
node through `deactivate` and `cleanup`, set it, then `configure` and `activate`.

`make reference` writes this page from `pig_weight_ros/settings.py`.

| Name | Default | Range | Meaning |
|---|---|---|---|
"""


def files() -> dict[Path, str]:
    config = "# Every setting at its default. `make reference` writes this file.\n"
    config += "/**:\n  ros__parameters:\n"
    page = INTRODUCTION
    for name, field in described():
        default, limits = json.dumps(field.default), bounds(field)
        span = "{:g} to {:g}".format(*limits) if limits else ""
        comment = f"{field.description} {f'Range: {span}.' if span else ''}"
        config += textwrap.fill(comment, 100, initial_indent="    # ", subsequent_indent="    # ")
        config += f"\n    {name}: {default}\n"
        page += f"| `{name}` | `{default}` | {span} | {field.description} |\n"
    return {ROOT / "config/pig_weight.yaml": config, ROOT / "docs/parameters.md": page}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
