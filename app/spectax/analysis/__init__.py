"""Ratios, intervals and verdicts, as functions over plain values."""
