"""Looks for events that make all of one rule's conditions true, on Invariant's interpreter.

`LocalPolicy.analyze` tries every combination of events at once, and gives up on all rules when
one of them raises on one event. This search binds a variable at a time, drops a branch once a
condition is false, and goes on after an error. The tests hold it to `LocalPolicy`'s verdicts.
"""

from typing import Any

from invariant.analyzer.language import ast
from invariant.analyzer.runtime.evaluation import EvaluationResult, Interpreter, select
from invariant.analyzer.runtime.rule import Rule

from firewall_sdk import Firewall
from firewall_sdk.invariant._budget import BudgetError
from firewall_sdk.invariant._context import Context
from firewall_sdk.invariant._detectors import DetectorError

# From a variable's declaration to its value.
_Binding = dict[Any, Any]

_LONGEST_COMPUTED_MESSAGE = 100


class Search:
    def __init__(self, rule: Rule, context: Context) -> None:
        self._rule = rule
        self._context = context
        self._raised = rule.action.exception_or_constructor
        self._raised_needs = self._variables(self._raised)
        self._conditions = [(c, self._variables(c)) for c in rule.condition]
        self.fault: str | None = None

    async def first_message(self, bound: _Binding) -> str | None:
        """The rule's message, if some choice of the unbound variables makes it fire."""
        values = dict(bound)
        try:
            holds, domains = await self._evaluate(self._rule.condition, values)
            if holds is True and (not domains or self._raised_needs <= values.keys()):
                return await self._message(values)
            if holds is False or (isinstance(holds, list) and any(h is False for h in holds)):
                return None
            if not domains:
                if isinstance(holds, list):
                    self.fault = "a condition is neither True nor False (a list needs any())"
                return None
            candidates = {v: select(domain, self._context.input) for v, domain in domains.items()}
        except BudgetError:
            raise
        except Exception as error:
            # The type alone: Invariant's messages quote the trace.
            self.fault = str(error) if isinstance(error, DetectorError) else type(error).__name__
            return None
        if len(candidates) > 1:
            for variable, options in candidates.items():
                candidates[variable] = await self._possible(bound, variable, options)
        return await self._bind(bound, list(candidates.items()))

    async def _bind(self, bound: _Binding, unbound: list[tuple[Any, list[Any]]]) -> str | None:
        if not unbound:
            return await self.first_message(bound)
        if not all(options for _, options in unbound):
            return None
        (variable, options), *rest = unbound
        if bound and rest:
            options = await self._possible(bound, variable, options)
        for option in options:
            if (message := await self._bind(bound | {variable: option}, rest)) is not None:
                return message
        return None

    async def _possible(self, bound: _Binding, variable: Any, options: list[Any]) -> list[Any]:
        """The options left by the conditions that need no variable but these."""
        known = {*bound, variable}
        ready = [c for c, needs in self._conditions if variable in needs and needs <= known]
        if not ready:
            return options
        return [o for o in options if not await self._is_false(ready, bound | {variable: o})]

    async def _is_false(self, conditions: list[Any], values: _Binding) -> bool:
        try:
            holds, _ = await self._evaluate(conditions, values)
        except BudgetError:
            raise
        except Exception:
            # A condition that was left out may guard this one. The whole rule will tell.
            return False
        return holds is False

    async def _evaluate(self, conditions: list[Any], values: _Binding) -> Any:
        """Whether the conditions hold, and the domains of the variables that are still unbound."""
        self._context.increment_evaluation_counter()
        return await Interpreter.eval(
            conditions,
            values,
            self._rule.globals,
            evaluation_context=self._context,
            return_variable_domains=True,
            assume_bool=True,
        )

    async def _message(self, values: _Binding) -> str:
        first = self._raised
        if isinstance(first, ast.FunctionCall) and first.args:
            first = first.args[0]
        # `Violation("...", to=value)` raises unless the value, from the trace, has a simple type.
        if isinstance(first, ast.StringLiteral):
            return str(first.value)
        model = EvaluationResult(True, values, self._context.input, [])
        error = await self._rule.action(model, self._context)
        computed = str(error.args[0]) if error.args else type(error).__name__
        return Firewall(audit_log=False).redact(computed)[:_LONGEST_COMPUTED_MESSAGE]

    def _variables(self, expression: Any) -> set[Any]:
        collector = ast.CapturedVariableCollector()
        collector.collect(expression)
        return {*collector.used_variables, *collector.declared_variables} - set(self._rule.globals)
