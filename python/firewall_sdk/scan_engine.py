"""CP-1 and CP-2: the checkpoints for what the model is about to read."""

from firewall_sdk._native import scan_data_field, scan_input

__all__ = ["scan_data_field", "scan_input"]
