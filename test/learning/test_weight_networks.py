import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from rich.progress import Progress
from support.herds import write_table
from support.scenes import (
    json_lines,
    model,
    pig,
    still,
    walk,
    walk_weights,
    weigh,
    write_calibration,
)

from pig_weight_ros.anatomy import NETWORK_RATIO
from pig_weight_ros.cli.main import main
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.dataset import read_backs, reweigh
from pig_weight_ros.learning.joining import read_records
from pig_weight_ros.learning.weight_recipes import RECIPES
from pig_weight_ros.models.folder import Model
from pig_weight_ros.stages.passages import WeightEstimator

QUICK = ("--epochs", 2, "--pretrain-epochs", 1, "--batch", 8)


@pytest.fixture(scope="module")
def torch():
    pytest.importorskip("timm", reason="training needs pip install '.[train]'")
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("herd") / "dataset"
    assert main(["dataset", "--simulate", "36", "--seed", "9", "--out", str(folder)]) == 0
    return folder


def samples(dataset, recipe):
    from pig_weight_ros.learning.weight_training import Samples

    rows = [(row, row["scale_kg"]) for row in read_records(dataset / "records.jsonl")]
    return Samples.of(dataset, rows, model().manifest.prior, recipe)


def test_a_dataset_from_a_bag_holds_what_the_stages_served(cli, walk_bag, tmp_path):
    served = weigh(walk())
    table = write_table(
        tmp_path / "w.csv", "time,tag,weight_kg", [(served[1].stamp_ns / 1e9, "007", 111)]
    )
    code, out, _ = cli("dataset", walk_bag, "--weights", table, "--out", tmp_path / "d")
    rows = read_records(tmp_path / "d/records.jsonl")
    assert code == 0 and "2 passages" in out
    assert [(row.get("animal_id"), row.get("scale_kg")) for row in rows] == [
        (None, None),
        ("007", 111),
    ]
    assert [row["weight_kg"] for row in reweigh(tmp_path / "d", rows, model())] == pytest.approx(
        walk_weights(), rel=1e-3
    )
    patch = read_backs(tmp_path / "d", rows[1])[0].patch
    assert (
        not patch.color_bgr[patch.height_m == 0].any()
        and patch.color_bgr[patch.height_m > 0].mean() > 20
    )
    (tmp_path / "d/dataset.json").write_text('{"format_version": 2}')
    assert "newer" in cli("evaluate", tmp_path / "d")[2][0]


def test_the_metric_form_keeps_a_pigs_size_and_the_papers_form_loses_it():
    small, large = (weigh([still([pig(kg)])])[0].backs[0].patch for kg in (30, 120))
    for form, ratio in (("metric", 4 ** (2 / 3)), ("paper", 1)):
        assert large.layers(form)["valid"].sum() / small.layers(form)[
            "valid"
        ].sum() == pytest.approx(ratio, rel=0.1)


@pytest.mark.parametrize(
    "changes",
    [
        *({"fusion": fusion} for fusion in ("confidence", "late", "early", "color", "depth")),
        {"fusion": "none", "profile": False},
        *({"backbone": name, "backbone_options": {}} for name in ("resnet18", "botnet26t_256")),
    ],
    ids=lambda changes: next(iter(changes.values())),
)
def test_every_variant_trains_all_its_parameters_and_exports(changes, torch, dataset, tmp_path):
    from pig_weight_ros.learning.export import export
    from pig_weight_ros.learning.weight_networks import INPUTS, WeightNetwork

    recipe = RECIPES["compact"].model_copy(update=changes)
    network, frames = WeightNetwork(recipe), samples(dataset, recipe)
    sum(
        network(*(torch.from_numpy(np.stack([frames[i][name] for i in (0, 1)])) for name in INPUTS))
    ).sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())
    export(network, {name: frames[0][name] for name in INPUTS}, tmp_path / "net.onnx")


def test_the_paper_preset_has_about_the_published_size(torch):
    from pig_weight_ros.learning.weight_networks import WeightNetwork

    with torch.device("meta"):
        network = WeightNetwork(RECIPES["paper"])
    assert 170e6 < sum(parameter.numel() for parameter in network.parameters()) < 210e6


def test_the_autoencoders_streams_see_nothing_of_the_masked_patches(torch):
    from pig_weight_ros.learning.fcmae import MaskedAutoencoder
    from pig_weight_ros.learning.weight_networks import ImageEncoder

    autoencoder = MaskedAutoencoder(
        ImageEncoder(RECIPES["compact"].model_copy(update={"fusion": "color"}))
    )
    color, outputs = torch.rand(1, 3, 64, 160, requires_grad=True), []
    autoencoder.decoders["color"].register_forward_hook(
        lambda _, __, output: outputs.append(output)
    )
    autoencoder(color, torch.zeros(1, 1, 64, 160))
    outputs[0].square().sum().backward()
    assert float((color.grad == 0).float().mean()) == pytest.approx(0.6)


def test_an_interrupted_run_resumes_to_the_same_weights(torch, dataset, tmp_path):
    from pig_weight_ros.learning.loop import joined
    from pig_weight_ros.learning.weight_training import train_weigher

    class Interrupting(Progress):
        def update(self, *args, **options):
            if (tmp_path / "broken/training.safetensors").exists():
                raise KeyboardInterrupt

    frames = samples(dataset, RECIPES["compact"].model_copy(update={"epochs": 3, "batch": 12}))
    with joined() as worker:
        for name in ("whole", "broken"):
            (tmp_path / name).mkdir()
        with pytest.raises(KeyboardInterrupt):
            train_weigher(frames, frames, 0, tmp_path / "broken", worker, Interrupting())
        for name in ("whole", "broken"):
            train_weigher(frames, frames, 0, tmp_path / name, worker, Progress())
    assert (tmp_path / "whole/weigher.onnx").read_bytes() == (
        tmp_path / "broken/weigher.onnx"
    ).read_bytes()


def test_a_trained_model_gives_its_verdict_and_serves_with_or_without_colour(
    torch, cli, dataset, walk_bag, tmp_path
):
    code, out, _ = cli("train", "weight", dataset, "--out", tmp_path / "m", *QUICK)
    assert code == 0 and "plain calibration on the held-out animals" in out
    assert (
        cv2.imread(str(tmp_path / "m/activation_maps.png")) is not None
        and not (tmp_path / "m.work").exists()
    )
    for options in ((), ("--set", "camera.color_topic=none")):
        records = json_lines(
            cli("weigh", walk_bag, "--json", "--model", tmp_path / "m", *options)[1]
        )
        assert [record["weight_kg"] for record in records] == pytest.approx(walk_weights(), rel=0.1)
        assert all(
            record["calibrated"] and record["features"][NETWORK_RATIO] != 1 for record in records
        )

    shutil.copyfile(tmp_path / "m/finder.onnx", tmp_path / "m/weigher.onnx")
    with pytest.raises(InputError, match="weight network"):
        WeightEstimator(Model.load(tmp_path / "m"))


def test_two_processes_train_together_under_torchrun(torch, dataset, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [
        "env",
        "GLOO_SOCKET_IFNAME=lo",
        *launcher,
        *loopback,
        "pig-weight",
        "train",
        "weight",
        dataset,
        *QUICK,
    ]
    result = subprocess.run(
        [*map(str, command), "--out", tmp_path / "m"], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("wrote") == 1 and Model.load(tmp_path / "m").manifest.weigher


def test_corrected_coco_labels_fine_tune_the_segmenter(torch, cli, tmp_path):
    """The correction here is a narrower pig, which the tuned network must learn to see."""
    (tmp_path / "in").mkdir()
    for number in range(3):
        cv2.imwrite(
            str(tmp_path / f"in/{number}.png"), still([pig(80 + 10 * number, seed=number)]).depth_mm
        )
    inputs = (tmp_path / "in", "--camera-info", write_calibration(tmp_path / "lens.yaml"), "--json")
    cli("weigh", *inputs, "--coco", tmp_path / "coco", "--masks", tmp_path / "before")
    labels = json.loads((tmp_path / "coco/annotations.json").read_text())
    assert [annotation["num_keypoints"] for annotation in labels["annotations"]] == [5, 5, 5]
    for annotation in labels["annotations"]:
        for polygon in annotation["segmentation"]:
            polygon[1::2] = [240 + 0.85 * (v - 240) for v in polygon[1::2]]
    (tmp_path / "coco/annotations.json").write_text(json.dumps(labels))

    assert (
        cli(
            "train",
            "segmenter",
            "--coco",
            tmp_path / "coco",
            "--stills",
            16,
            "--steps",
            120,
            "--out",
            tmp_path / "m",
        )[0]
        == 0
    )
    cli("weigh", *inputs, "--model", tmp_path / "m", "--masks", tmp_path / "after")
    before, after = (
        sum(cv2.imread(str(p), 0).sum() for p in (tmp_path / f).iterdir())
        for f in ("before", "after")
    )
    assert 0.8 < after / before < 0.96
