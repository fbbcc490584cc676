"""Procedural pigs, barns and depth sensors: training data and ground truth."""
