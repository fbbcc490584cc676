"""Train the segmenter's networks on the simulator and fit the weight prior."""

import argparse
import os
import tempfile
from pathlib import Path

from pig_weight_ros.cli.terminal import between, progress_bar
from pig_weight_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("segmenter", "prior"), help="'prior' refits it alone")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder")
    parser.add_argument("--stills", type=between(16, 10**6), default=20_000, help="to simulate")
    parser.add_argument("--steps", type=between(1, 10**7), default=13_000, help="for each network")
    parser.add_argument("--pigs", type=between(20, 10**6), default=2400, help="behind the prior")
    parser.add_argument("--seed", type=between(0, 2**32), default=0)
    parser.add_argument(
        "--samples",
        type=Path,
        metavar="DIR",
        help="keep the stills here and reuse them (0.6 MB each)",
    )


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.learning.prior import UNFITTED, fit_prior
    from pig_weight_ros.models.folder import Manifest

    if args.what == "segmenter":
        _train_networks(args)
    manifest = Manifest(
        name="prior", licence="Apache-2.0", trained_on="simulated pigs", prior=UNFITTED
    )
    with tempfile.TemporaryDirectory() as scratch, progress_bar() as progress:
        # Measured through a copy, so that an unfitted prior never stands in a folder that is
        # served.
        for network in args.out.glob("*.onnx"):
            Path(scratch, network.name).write_bytes(network.read_bytes())
        manifest.write(Path(scratch))
        prior, residual = fit_prior(Path(scratch), args.pigs, args.seed, progress)
    manifest.model_copy(update={"prior": prior}).write(args.out)
    print(f"wrote {args.out}; the prior's residual on its simulated pigs is {residual:.1%}")
    return 0


def _train_networks(args: argparse.Namespace) -> None:
    try:
        import torch
    except ModuleNotFoundError as error:
        raise InputError("training needs torch; run: pip install '.[train]'") from error
    from pig_weight_ros.learning.sample_store import simulate_shards
    from pig_weight_ros.learning.segmenter_training import train_network
    from pig_weight_ros.models.folder import NETWORKS

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.out) as scratch, progress_bar() as progress:
        shards = simulate_shards(args.samples or Path(scratch), args.stills, args.seed, progress)
        for name in NETWORKS:
            loss = train_network(name, shards, args.steps, args.seed, args.out, progress)
            print(f"{name}: training loss {loss:.3f}", flush=True)
