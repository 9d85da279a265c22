"""Views across machines, built from a summary of each machine.

They compare each machine's ratios against its own baseline, and never absolute values.
"""
