"""Why a stored weight is left out of the figures."""

BLANK, ZERO, IMPOSSIBLE, OUTLIER, UNDATED = "blank", "zero", "impossible", "outlier", "undated"
_POSSIBLE_KG = 0.3, 600.0
_CLOCK_SET = 946_684_800  # the year 2000; stills and unset clocks count from 1970


def first_flag(stamp: float, weight_kg: float | None) -> str:
    """What one weight shows by itself. Outliers need their neighbours."""
    if stamp < _CLOCK_SET:
        return UNDATED
    if weight_kg is None or _POSSIBLE_KG[0] <= weight_kg <= _POSSIBLE_KG[1]:
        return ""
    return IMPOSSIBLE if weight_kg else ZERO
