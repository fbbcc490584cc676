"""Factors that turn one measure of spread into another, for normal errors."""

from statistics import NormalDist

Z_90 = NormalDist().inv_cdf(0.95)  # SDs to each end of a 90% interval
MAD_TO_SD = 1.4826
