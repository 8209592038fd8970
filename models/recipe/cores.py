"""Spreading the reading of texts over the machine's cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Forked workers inherit it, so neither the function nor what it holds is pickled.
_work: list[Callable[[int], Any]] = []


def on_all_cores(function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    _work[:] = [lambda index: function(jobs[index])]
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(_do, range(len(jobs)), chunksize=1 + len(jobs) // 400)


def _do(index: int) -> Any:
    return _work[0](index)
