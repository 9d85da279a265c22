"""The real programs that the agent measures, one module a workload."""
