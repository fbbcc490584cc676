import numpy as np
import pytest
from rich.progress import Progress
from support.scenes import baseline, weigh

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.learning.sample_store import simulate_shards
from pig_weight_ros.learning.samples import draw_samples
from pig_weight_ros.learning.targets import HIDDEN_FLAG
from pig_weight_ros.models.folder import SHIPPED, Model, Network


def test_a_samples_labels_lie_on_its_pig():
    crops = [
        crop for seed in range(6) for crop in draw_samples((99, seed))[1] if crop["labels"].any()
    ]
    for crop in crops:
        column, row, _ = np.rint(crop["keypoints"][Keypoint.BACK]).astype(int)
        assert crop["labels"][row - 2 : row + 3, column].max() % HIDDEN_FLAG == Part.TRUNK
    heights = [c["layers"][0][(c["labels"] == Part.TRUNK) & (c["layers"][1] > 0)] for c in crops]
    assert 0.05 < np.median(np.concatenate(heights)) < 0.2


def test_refitting_the_prior_gives_nearly_the_shipped_one(cli, tmp_path):
    folder = tmp_path / "model"
    assert cli("train", "prior", "--out", folder, "--pigs", 80, "--seed", 5)[0] == 0
    shipped, refitted = (Model.load(path).manifest.prior for path in (SHIPPED, folder))
    features = weigh([baseline()[0]])[0].features
    assert refitted.log_kg(features) == pytest.approx(shipped.log_kg(features), abs=0.025)


@pytest.mark.parametrize(("name", "shape"), [("finder", (17, 48, 96)), ("outliner", (6, 96, 192))])
def test_training_lowers_the_loss_and_exports_a_network_that_serves(name, shape, shards, tmp_path):
    from pig_weight_ros.learning.segmenter_training import train_network

    first, later = (
        train_network(name, shards, steps, 0, tmp_path, Progress()) for steps in (1, 30)
    )
    assert later < first
    assert Network(tmp_path / f"{name}.onnx")(np.zeros((4, 96, 192), np.float32))[0].shape == shape


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    pytest.importorskip("torch", reason="training needs pip install '.[train]'")
    return simulate_shards(tmp_path_factory.mktemp("samples"), 16, 0, Progress())
