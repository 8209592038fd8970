"""The start-up that both agents share: the audit log and the classifier."""

import os
import secrets
from importlib.util import find_spec

from firewall_sdk import llm_guard, logger


def start_logging_and_classifier() -> None:
    # A service keeps one secret salt, so that a user's hash is the same from run to run.
    logger.setup_logging("INFO", os.environ.get("AGENTHACKER_HASH_SALT") or secrets.token_hex())
    llm_guard.warmup(enabled=find_spec("onnxruntime") is not None)
    print("classifier:", "on" if llm_guard.is_ready() else "off (needs the llm-guard extra)")
