"""Makes `a in b` a plain test of membership.

Invariant also compiles `a` as a regular expression, only to highlight it. Where `a` comes from the
trace, a stray bracket would break the rule, and a nested repeat would hang the process.
"""

from typing import Any

from invariant.analyzer.language import ast


def with_literal_in(root: ast.PolicyRoot) -> ast.PolicyRoot:
    return _Rewriter().visit(root)


class _Rewriter(ast.Transformation):  # type: ignore[misc]
    def visit_BinaryExpr(self, node: ast.BinaryExpr) -> ast.Node:
        self.generic_visit(node)
        # `(x: str) in xs` declares a variable.
        if node.op != "in" or isinstance(node.left, ast.TypedIdentifier):
            return node
        # The interpreter evaluates a literal to its value, whatever that is.
        function = ast.NumberLiteral(0)
        function.value = _is_in
        return ast.FunctionCall(function, [node.left, node.right])


def _is_in(item: Any, container: Any) -> bool | list[bool]:
    if container is None:
        return False
    return [each in container for each in item] if isinstance(item, list) else item in container
