"""The vocabulary: bundles, mitigation state, CPU names and units."""
