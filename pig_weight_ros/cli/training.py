"""The kinds of `pig-weight train`."""

import argparse
import shutil
import tempfile
from pathlib import Path

from pig_weight_ros.cli import dataset
from pig_weight_ros.cli.scale_weights import load_weighings, print_scores, say
from pig_weight_ros.cli.terminal import progress_bar
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.calibration import screen
from pig_weight_ros.learning.dataset import RECORDS, is_dataset, write_dataset
from pig_weight_ros.learning.evaluation import CALIBRATED, evaluate
from pig_weight_ros.learning.joining import read_records
from pig_weight_ros.learning.prior import fit_prior
from pig_weight_ros.learning.report import write_report
from pig_weight_ros.learning.sample_store import simulate_shards, write_shard
from pig_weight_ros.learning.simulated_herd import Herd, measure_herd
from pig_weight_ros.learning.weight_recipes import RECIPES
from pig_weight_ros.models.folder import FUSION, Model, check_new_folder
from pig_weight_ros.models.manifest import NETWORKS, WEIGHER

_TRAINING_LIBRARIES = ("torch", "timm", "onnx", "safetensors", "pycocotools")


def run(args: argparse.Namespace) -> int:
    check_new_folder(args.out)
    base = Model.load(args.model or "")
    try:
        {"weight": _weight, "segmenter": _segmenter, "fusion": _fusion, "prior": _prior}[args.what](
            args, base
        )
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_LIBRARIES:
            raise
        raise InputError(f"training needs {error.name}; run: pip install '.[train]'") from error
    return 0


def _weight(args: argparse.Namespace, base: Model) -> None:
    from pig_weight_ros.learning.loop import joined
    from pig_weight_ros.learning.site_model import train_site_model

    if not args.inputs:
        raise InputError("give a dataset, or recordings and --weights")
    chosen = ("fusion", "backbone", "pretrained", "epochs", "pretrain_epochs", "batch")
    changes = {name: getattr(args, name) for name in chosen if getattr(args, name) is not None}
    recipe = RECIPES[args.preset].model_copy(
        update=changes | ({"backbone_options": {}} if args.backbone else {})
    )
    work = args.out.absolute().with_name(args.out.absolute().name + ".work")
    with joined() as worker:
        folder = args.inputs[0] if is_dataset(args.inputs[0]) else work / "dataset"
        if worker.rank == 0 and not is_dataset(folder):
            shutil.rmtree(folder, ignore_errors=True)
            dataset.build(argparse.Namespace(**vars(args) | {"weights": None}), folder)
        worker.meet()
        records, weighings, notes = load_weighings(folder, args.weights, args)
        weighings, suspects = screen(
            [weighing for weighing in weighings if weighing.weighed], base.manifest.prior
        )
        notes += map(str, suspects)
        say(notes if worker.rank == 0 else [])
        with progress_bar() as progress:
            outcome = train_site_model(
                folder,
                records,
                weighings,
                base,
                recipe,
                args.seed,
                args.out,
                work,
                worker,
                progress,
            )
    if outcome is None:
        return
    shutil.rmtree(work)
    verdict = "The network beats" if outcome.improved else "The network did NOT beat"
    verdict += " plain calibration on the held-out animals"
    verdict += (
        "." if outcome.improved else "; use `pig-weight calibrate` instead, or weigh more animals."
    )
    evaluation = evaluate(outcome.held_out, base.manifest.prior, CALIBRATED, [verdict, *notes])
    write_report(args.out / "report.html", f"Training {outcome.model.model_id}", evaluation)
    print_scores({"Network": outcome.network, "Plain calibration": outcome.plain})
    print(f"{verdict}\nwrote {args.out}")


def _segmenter(args: argparse.Namespace, base: Model) -> None:
    from pig_weight_ros.learning.coco_samples import coco_samples
    from pig_weight_ros.learning.loop import joined
    from pig_weight_ros.learning.segmenter_training import train_network

    stills, steps = (
        (args.stills or 1500, args.steps or 800)
        if args.coco
        else (args.stills or 20_000, args.steps or 13_000)
    )
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with joined(), tempfile.TemporaryDirectory(dir=args.out.parent) as folder:
        scratch, site = Path(folder), []
        with progress_bar() as progress:
            if args.coco:
                maps, crops = coco_samples(args.coco, args.seed)
                write_shard(scratch / "site", maps, crops)
                # About as much of the site as of the simulator, which keeps it from forgetting the
                # rest.
                site = [scratch / "site"] * max(1, stills // len(maps))
            shards = simulate_shards(args.samples or scratch, stills, args.seed, progress) + site
            for name in NETWORKS:
                start = base.folder / f"{name}.onnx" if args.coco else None
                loss = train_network(name, shards, steps, args.seed, scratch, progress, start)
                print(f"{name}: training loss {loss:.3f}", flush=True)
        networks = {f"{name}.onnx": scratch / f"{name}.onnx" for name in NETWORKS}
        stale = {"weigher": None, "calibration": None, "fitted_animals": ()}
        if args.coco:
            origin = f"{base.manifest.trained_on}, then {args.coco.resolve().name}"
            base.derive(args.out, networks, name="tuned", trained_on=origin, **stale)
            print(f"wrote {args.out}; calibrate it anew")
        else:
            _prior(
                args, base.derive(scratch / "draft", networks, trained_on="simulated pigs", **stale)
            )


def _fusion(args: argparse.Namespace, base: Model) -> None:
    from pig_weight_ros.learning.loop import joined
    from pig_weight_ros.learning.weight_training import Samples, train_weigher

    with joined() as worker, tempfile.TemporaryDirectory() as folder, progress_bar() as progress:
        scratch, samples = Path(folder), args.samples or Path(folder, "dataset")
        if not is_dataset(samples):
            herd = measure_herd(Herd(args.pigs, args.seed, color=True), base.folder)
            write_dataset(
                samples, progress.track(herd, args.pigs, description="animals"), "simulated"
            )
        # Only the simulator knows each pig's mass without its hidden part, which is mere noise.
        rows = [(row, row["visible_kg"]) for row in read_records(samples / RECORDS)]
        recipe = RECIPES["compact"].model_copy(update={"epochs": 16})
        frames = Samples.of(samples, rows, base.manifest.prior, recipe)
        spec = train_weigher(frames, frames, args.seed, scratch, worker, progress)
        base.derive(
            args.out, {WEIGHER: scratch / WEIGHER}, name=FUSION, weigher=spec, calibration=None
        )
    print(f"wrote {args.out}")


def _prior(args: argparse.Namespace, base: Model) -> None:
    """A weight network and a calibration belong to the old prior, so they are left behind."""
    with progress_bar() as progress:
        prior, residual = fit_prior(base.folder, args.pigs, args.seed, progress)
    base.derive(
        args.out, name="prior", prior=prior, weigher=None, calibration=None, fitted_animals=()
    )
    print(f"wrote {args.out}; the prior's residual on its simulated pigs is {residual:.1%}")
