"""CP-4: the checkpoint for the model's reply."""

from firewall_sdk._native import scan_output

__all__ = ["scan_output"]
