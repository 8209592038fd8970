"""Faults of loading a model, and how any fault is put into words."""

from collections.abc import Iterator
from contextlib import contextmanager

from firewall_sdk import _native

_LONGEST_DESCRIPTION = 600


class UnclearLabelsError(ValueError):
    """The model's labels do not say which class is an injection."""


class MissingDeviceError(RuntimeError):
    """The device that the caller named cannot run the model."""


def describe(error: BaseException) -> str:
    """One line for a log or a health check, with secrets masked."""
    message = " ".join(_native.redact(str(error)).split())
    return f"{type(error).__name__}: {message}"[:_LONGEST_DESCRIPTION]


def how_to_install(extra: str) -> str:
    return f'run pip install ".[{extra}]" in the firewall_sdk source folder'


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Makes a failed import say what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"the {extra} extra is not installed ({error}): {how_to_install(extra)}"
        ) from error
