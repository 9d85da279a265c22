"""Reads one workload across machines: filtered, counted, ranked and paged by the database."""
