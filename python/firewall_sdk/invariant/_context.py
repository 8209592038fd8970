"""What Invariant's interpreter is given while it judges one trace."""

import asyncio
import contextvars
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from invariant.analyzer.runtime.evaluation import INTERPRETER_STACK
from invariant.analyzer.runtime.function_cache import FunctionCache
from invariant.analyzer.runtime.input import Input
from invariant.analyzer.runtime.rule import InputEvaluationContext
from invariant.analyzer.runtime.symbol_table import SymbolTable

from firewall_sdk.invariant._budget import Budget, BudgetError
from firewall_sdk.invariant._detectors import DetectorError, require_callable


class Context(InputEvaluationContext):  # type: ignore[misc]
    """Puts our budget in place of Invariant's cap of 100 evaluations, and vets each call."""

    def __init__(self, events: list[dict[str, Any]]) -> None:
        self._budget = Budget()
        trace = Input(events)
        super().__init__(trace, None, {"data": trace}, SymbolTable())
        # Never a policy's own cache: it is keyed by `id()`, and keeps every text it has seen.
        self._cache = FunctionCache()

    def increment_evaluation_counter(self) -> None:
        self._budget.charge_evaluation()

    async def acall_function(self, function: Any, /, *args: Any, **options: Any) -> Any:
        require_callable(function, options)
        try:
            return await self._cache.acall(function, *args, **options)
        except SystemExit:
            raise DetectorError("a function in this rule called sys.exit") from None

    @contextmanager
    def supervising(self, loop: asyncio.AbstractEventLoop) -> Iterator[None]:
        """Count the interpreter's tasks. The loop must serve this trace alone."""
        # Quantifiers abandon tasks, and asyncio would log their errors, which quote the trace.
        loop.set_exception_handler(lambda loop, context: None)
        loop.set_task_factory(self._make_task)
        # Its default is one list for the whole process.
        INTERPRETER_STACK.set([])
        try:
            yield
        finally:
            loop.set_task_factory(None)

    def _make_task(self, loop: Any, coroutine: Any, **_: Any) -> asyncio.Task[Any]:
        try:
            self._budget.charge_task()
        except BudgetError:
            coroutine.close()
            raise
        # On a shared stack, a quantifier's tasks become each other's parents, and a long trace
        # ends in RecursionError.
        variables = contextvars.copy_context()
        variables.run(INTERPRETER_STACK.set, INTERPRETER_STACK.get()[-1:])
        return asyncio.Task(coroutine, loop=loop, context=variables)
