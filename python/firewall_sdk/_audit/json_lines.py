"""The handler behind `logger.setup_logging`: the SDK's records as JSON lines on stderr."""

import json
import logging
import sys
import threading

from firewall_sdk import _native

_LOGGER_NAMES = ("audit.firewall", "audit.agent", "firewall_sdk")
_STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "timestamp": self.formatTime(record),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {k: v for k, v in vars(record).items() if k not in _STANDARD_ATTRIBUTES}
        if record.exc_info:
            entry["exception"] = _native.redact(self.formatException(record.exc_info))
        # ASCII-only JSON escapes every line break, terminal control and lone surrogate.
        return json.dumps(entry, default=str)


class _StderrHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Follows `sys.stderr`, which servers and test runners replace after start-up."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)

    def flush(self) -> None:
        if not getattr(self.stream, "closed", False):
            super().flush()


_handler = _StderrHandler()
_handler.setFormatter(_JsonFormatter())
_lock = threading.Lock()
_level_and_propagation_before: dict[str, tuple[int, bool]] = {}


def install(log_level: str | int) -> None:
    level = _level_number(log_level)
    with _lock:
        for name in _LOGGER_NAMES:
            log = logging.getLogger(name)
            _level_and_propagation_before.setdefault(name, (log.level, log.propagate))
            log.addHandler(_handler)
            log.setLevel(level)
            # A handler on the root logger would write each record a second time.
            log.propagate = False


def uninstall() -> None:
    with _lock:
        for name, (level, propagate) in _level_and_propagation_before.items():
            log = logging.getLogger(name)
            log.removeHandler(_handler)
            log.setLevel(level)
            log.propagate = propagate
        _level_and_propagation_before.clear()


def _level_number(log_level: object) -> int:
    if isinstance(log_level, int):
        return log_level
    if not isinstance(log_level, str):
        raise TypeError(f"log_level must be a str or an int, not {type(log_level).__name__}")
    level = logging.getLevelNamesMapping().get(log_level.upper())
    if level is None:
        # Not quoted: with the arguments swapped, this is the salt.
        raise ValueError("log_level must be DEBUG, INFO, WARNING, ERROR or CRITICAL")
    return level
