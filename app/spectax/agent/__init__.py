"""Runs benchmarks on a host and delivers the results."""
