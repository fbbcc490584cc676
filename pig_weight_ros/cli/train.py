"""Train a weight network on a site's animals, or remake a part of the shipped model."""

import argparse
from pathlib import Path

from pig_weight_ros.cli.dataset import add_source_arguments
from pig_weight_ros.cli.terminal import between


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="what", required=True)
    weight = kinds.add_parser("weight", help="on a dataset, or on recordings and --weights")
    add_source_arguments(weight)
    add = weight.add_argument
    add("--preset", choices=("compact", "paper", "feature-cnn"), default="compact")
    add(
        "--fusion",
        choices=("confidence", "late", "early", "color", "depth"),
        help="the paper's is 'confidence'",
    )
    add("--backbone", metavar="NAME", help="any of timm's, such as resnet50 or botnet26t_256")
    add(
        "--pretrained",
        action="store_true",
        default=None,
        help="start from timm's weights; check their licence",
    )
    add("--epochs", type=between(1, 10**5))
    add(
        "--pretrain-epochs",
        type=between(0, 10**5),
        help="of FCMAE, on labelled and unlabelled crops",
    )
    add("--batch", type=between(1, 4096))

    segmenter = kinds.add_parser(
        "segmenter", help="from the start on the simulator, or further on --coco"
    )
    add = segmenter.add_argument
    add(
        "--coco",
        type=Path,
        metavar="DIR",
        help="corrected labels from `weigh --coco`, to fine-tune on",
    )
    add("--stills", type=between(16, 10**6), help="to simulate: 20000, or 1500 with --coco")
    add("--steps", type=between(1, 10**7), help="for each network: 13000, or 800 with --coco")
    add(
        "--samples",
        type=Path,
        metavar="DIR",
        help="keep the stills here and reuse them (0.5 MB each)",
    )

    fusion = kinds.add_parser("fusion", help="the compact weight network, on the simulator")
    fusion.add_argument("--pigs", type=between(20, 10**6), default=3000, help="to simulate")
    fusion.add_argument(
        "--samples", type=Path, metavar="DIR", help="keep the dataset here and reuse it"
    )
    fusion.add_argument("--model", default="", metavar="DIR", help="in place of the shipped one")

    prior = kinds.add_parser("prior", help="refit it to a model's segmenter; needs no torch")
    for kind in (segmenter, prior):
        kind.add_argument(
            "--pigs", type=between(20, 10**6), default=2400, help="simulated, for the prior"
        )
        kind.add_argument("--model", default="", metavar="DIR", help="in place of the shipped one")
    for kind in (weight, segmenter, fusion, prior):
        kind.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="a new model folder"
        )
        kind.add_argument("--seed", type=between(0, 2**32), default=0)


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.cli import training

    return training.run(args)
