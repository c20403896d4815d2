"""An index of a syntax tree: its nodes by type, and each node's parent and scope."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Function = Definition | ast.Lambda
Node = TypeVar("Node", bound=ast.AST)

# Python evaluates these parts of a function where it is defined, not when it is called.
EVALUATED_OUTSIDE = {"decorator_list", "defaults", "kw_defaults"}


class Tree:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.parent: dict[ast.AST, ast.AST] = {}
        self._scope: dict[ast.AST, Function | ast.Module] = {}
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        pending: list[tuple[ast.AST, Function | ast.Module]] = [(tree, tree)]
        for node, scope in pending:
            self._by_type[type(node)].append(node)
            self._scope[node] = scope
            if type(node) in (ast.Name, ast.Constant):
                continue
            inner = node if isinstance(node, Function) else scope
            for field in node._fields:
                value = getattr(node, field)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST) and field != "ctx":
                        self.parent[child] = node
                        outside = field in EVALUATED_OUTSIDE
                        pending.append((child, self._scope[inner] if outside else inner))

    def all(self, kind: type[Node]) -> list[Node]:
        return self._by_type[kind]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def scope(self, node: ast.AST) -> Function | ast.Module:
        """The innermost function around a node, or else the module."""
        return self._scope[node]
