"""Runs the README's own commands. `ros/test_launch.py` runs those that need `ros2`."""

import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from support.readme import ROOT, blocks, inline


def run(command, folder, **variables):
    result = subprocess.run(
        ["bash", "-ec", command],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_no_command_is_left_out():
    assert [block[0] for block in blocks()] == [
        "make demo",
        "source scripts/activate",
        "pip install .",
    ]
    assert blocks()[0][1:] == ["make test"]


@pytest.mark.skipif(Path(sys.prefix) != ROOT / ".venv", reason="make would build its environment")
def test_the_demo_weighs_its_pigs_and_its_herd_is_served():
    assert run(blocks()[0][0], ROOT).count("\nsim-") == 5
    serve, option = inline("pig-weight herd serve"), inline("--db ")
    command = f"{serve} {option} --port 0".split()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert b"Simulated 1" in urllib.request.urlopen(server.stdout.readline()).read()
        finally:
            server.terminate()


def test_an_installed_copy_works_away_from_the_checkout(tmp_path):
    install, *commands = blocks()[2]
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "pig_weight_ros", source / "pig_weight_ros")
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    run(f"{sys.executable} -m {install} --no-deps --no-build-isolation --target {site}", source)
    ours, installed = (
        {
            path.relative_to(top)
            for path in top.glob("pig_weight_ros/**/*.*")
            if path.suffix != ".pyc"
        }
        for top in (source, site)
    )
    assert installed == ours
    path = f"{site / 'bin'}:{os.environ['PATH']}"
    output = run("\n".join(commands), tmp_path, PATH=path, PYTHONPATH=str(site))
    assert "PASS" in output and "4 of 4 weighed" in output
