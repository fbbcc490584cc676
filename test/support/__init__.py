"""Inputs and harnesses that several tests share."""
