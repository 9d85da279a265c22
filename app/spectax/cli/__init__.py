"""Thin commands; each imports what it needs when it runs."""
