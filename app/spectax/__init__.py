"""What CPU-vulnerability mitigations cost your workloads, on your machines."""
