"""How near estimates come to the scale."""

from dataclasses import dataclass

import numpy as np

from pig_weight_ros.arrays import Array


@dataclass(frozen=True)
class Scores:
    """Over the rows with an estimate. None where there is too little to say."""

    count: int
    share_weighed: float
    mae_kg: float | None = None
    mape: float | None = None
    rmse_kg: float | None = None
    r2: float | None = None
    bias_kg: float | None = None
    agreement_low_kg: float | None = None  # Bland and Altman's 95% limits
    agreement_high_kg: float | None = None
    coverage: float | None = None  # of the 90% interval

    def cells(self) -> list[str]:
        """In the order of `HEADINGS`."""

        def show(value: float | None, form: str) -> str:
            return "-" if value is None else format(value, form)

        limits = f"{show(self.agreement_low_kg, '+.1f')} to {show(self.agreement_high_kg, '+.1f')}"
        return [
            str(self.count),
            show(self.share_weighed, ".0%"),
            show(self.mae_kg, ".2f"),
            show(self.mape, ".2%"),
            show(self.rmse_kg, ".2f"),
            show(self.r2, ".3f"),
            show(self.bias_kg, "+.2f"),
            "-" if self.agreement_low_kg is None else limits,
            show(self.coverage, ".0%"),
        ]


HEADINGS = (
    "Count",
    "Weighed",
    "MAE kg",
    "MAPE",
    "RMSE kg",
    "R2",
    "Bias kg",
    "Limits of agreement",
    "In 90% interval",
)


def score(scale_kg: Array, estimates: Array) -> Scores:
    """`estimates` is (n, 3): the estimate, low and high; NaN for a refusal or no interval."""
    weighed = np.isfinite(estimates[:, 0])
    if not weighed.any():
        return Scores(len(scale_kg), 0.0)
    truth, (estimate, low, high) = scale_kg[weighed], estimates[weighed].T
    errors, spread = estimate - truth, None
    if len(errors) > 1:
        spread = 1.96 * float(np.std(errors, ddof=1))
    return Scores(
        count=len(scale_kg),
        share_weighed=float(weighed.mean()),
        mae_kg=float(np.abs(errors).mean()),
        mape=float(np.abs(errors / truth).mean()),
        rmse_kg=float(np.sqrt(np.mean(errors**2))),
        r2=float(1 - np.mean(errors**2) / truth.var()) if truth.var() > 0 else None,
        bias_kg=float(errors.mean()),
        agreement_low_kg=None if spread is None else float(errors.mean()) - spread,
        agreement_high_kg=None if spread is None else float(errors.mean()) + spread,
        coverage=float(np.mean((low <= truth) & (truth <= high)))
        if np.isfinite(low).all()
        else None,
    )
