"""Bags and image files, in and out."""
