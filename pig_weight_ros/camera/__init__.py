"""Frames, intrinsics and the geometry that turns pixels into metres above the floor."""
