"""From single weights to herd decisions: records, growth, feed, alerts, exports and the page."""

from pig_weight_ros.herd.pairs import paired_weights

__all__ = ["paired_weights"]
