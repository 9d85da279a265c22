"""Recorded and simulated bundles for a new user to look at."""
