"""An evaluation as one HTML page that needs nothing else."""

import base64
import io
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from pig_weight_ros.learning.evaluation import Evaluation
from pig_weight_ros.learning.metrics import HEADINGS

_PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)


def write_report(path: Path, title: str, evaluation: Evaluation) -> None:
    page = _PAGES.get_template("report.html").render(
        title=title, evaluation=evaluation, headings=HEADINGS, plot=_plot(evaluation), zip=zip
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def _plot(evaluation: Evaluation) -> str | None:
    """A base64 PNG: estimates against the scale, and their errors with the limits of agreement."""
    weighed = np.isfinite(evaluation.estimates[:, 0])
    if not weighed.any():
        return None
    scale, (estimate, low, high) = evaluation.scale_kg[weighed], evaluation.estimates[weighed].T
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    if len(scale) <= 300:
        left.vlines(scale, low, high, color="#9dbbd8", linewidth=1, label="90% interval")
    left.plot(scale, estimate, ".", color="#1f5fa0", label="passage")
    left.axline((scale[0], scale[0]), slope=1, color="grey", linewidth=1, label="no error")
    left.set(xlabel="Scale, kg", ylabel="Camera, kg", title=evaluation.main)
    left.legend()
    right.plot((scale + estimate) / 2, estimate - scale, ".", color="#1f5fa0")
    scores = evaluation.methods[evaluation.main]
    for level, style in (
        (scores.bias_kg, "-"),
        (scores.agreement_low_kg, "--"),
        (scores.agreement_high_kg, "--"),
    ):
        if level is not None:
            right.axhline(level, color="grey", linestyle=style, linewidth=1)
    right.set(
        xlabel="Mean of camera and scale, kg",
        ylabel="Camera less scale, kg",
        title="Bias and 95% limits of agreement",
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return base64.b64encode(picture.getvalue()).decode()
