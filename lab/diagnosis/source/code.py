"""A parsed Python file: what its names stand for, and which of its lines run at import."""

import ast
import bisect
import warnings
from collections import defaultdict
from functools import cached_property

from lab.diagnosis.source.tree import Definition, Tree

Located = ast.expr | ast.stmt | ast.keyword | ast.arg
Binding = ast.Name | ast.arg | Definition | ast.ClassDef
Entries = dict[str, tuple[Located, ast.expr]]

MAX_ALIASES = 8  # also ends the search in `a = b; b = a`


def parse(text: str) -> "Code | SyntaxError":
    tree = syntax_tree(text)
    return tree if isinstance(tree, SyntaxError) else Code(text, tree)


def syntax_tree(text: str) -> ast.Module | SyntaxError:
    if "\0" in text:  # Python's own error has no line number
        line = text.count("\n", 0, text.index("\0")) + 1
        return SyntaxError("it has a non-printable NUL character", ("", line, 0, ""))
    try:
        with warnings.catch_warnings(action="ignore"):  # such as "\d" in the code
            return ast.parse(text)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply")


class Code(Tree):
    def __init__(self, text: str, tree: ast.Module) -> None:
        super().__init__(tree)
        self.text = text
        self._sources: dict[ast.Name, ast.AST | None] = {}
        self._full_names: dict[ast.AST, str] = {}
        self._entries: dict[ast.AST | None, Entries] = {}

    def runs_at_import(self, node: ast.AST) -> bool:
        return self.scope(node) in self._import_scopes and not self._is_under_main(node)

    @cached_property
    def _import_scopes(self) -> set[ast.AST]:
        """The module, the functions that build DAGs, and the plain functions that those call."""
        scopes: set[ast.AST] = {self.tree, *map(self.scope, self.dags)}
        scopes = {scope for scope in scopes if not getattr(scope, "name", "").startswith("test")}
        scopes |= {f for f in self.functions if {"dag", "task_group"} & self.decorators(f)}
        called = [
            (call, function)
            for call in self.all(ast.Call)
            if isinstance(function := self.origin(call.func), Definition)
            and not function.decorator_list
            and not self._is_under_main(call)
        ]
        while (
            more := {function for call, function in called if self.scope(call) in scopes} - scopes
        ):
            scopes |= more
        return scopes

    def _is_under_main(self, node: ast.AST) -> bool:
        tests = (up.test for up in self.ancestors(node) if isinstance(up, ast.If))
        return any("__main__" in ast.unparse(test) for test in tests)

    # Names

    @cached_property
    def functions(self) -> list[Definition]:
        return [*self.all(ast.FunctionDef), *self.all(ast.AsyncFunctionDef)]

    def decorators(self, function: ast.AST) -> set[str]:
        """Every part of their names: `task` and `branch` are both there for `@task.branch`."""
        return {
            part
            for node in getattr(function, "decorator_list", [])
            for part in self.full_name(node.func if isinstance(node, ast.Call) else node).split(".")
        }

    @cached_property
    def imported(self) -> dict[str, str]:
        """Local name to full name."""
        names = {}
        for plain in self.all(ast.Import):
            for alias in plain.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        for statement in self.all(ast.ImportFrom):
            for alias in statement.names:
                module = "." * statement.level + (statement.module or "")
                names[alias.asname or alias.name] = f"{module}.{alias.name}"
        return names

    @cached_property
    def _bindings(self) -> dict[str, dict[ast.AST, list[Binding]]]:
        """By name, then by scope, in the order of their lines."""
        named: list[tuple[str, Binding]] = [(node.arg, node) for node in self.all(ast.arg)]
        named += [(node.id, node) for node in self.all(ast.Name) if isinstance(node.ctx, ast.Store)]
        definitions: list[Definition | ast.ClassDef] = [*self.functions, *self.all(ast.ClassDef)]
        named += [(node.name, node) for node in definitions]
        bindings: dict[str, dict[ast.AST, list[Binding]]] = {}
        for name, binding in sorted(named, key=lambda pair: pair[1].lineno):
            if not isinstance(self.parent[binding], ast.ClassDef):  # a method is no variable
                bindings.setdefault(name, {}).setdefault(self.scope(binding), []).append(binding)
        return bindings

    def bindings(self, name: ast.Name) -> list[Binding]:
        """Every place that gives this variable a value."""
        by_scope = self._bindings.get(name.id, {})
        scope = self.scope(name)
        while by_scope and scope not in by_scope and scope is not self.tree:
            scope = self.scope(scope)
        return by_scope.get(scope, [])

    def origin(self, node: ast.AST) -> ast.AST:
        """Follow a variable back to the expression, parameter or definition that it stands for."""
        for _ in range(MAX_ALIASES):
            source = self._source(node) if isinstance(node, ast.Name) else None
            if source is None:
                break
            node = source
        return node

    def only_origin(self, node: ast.AST) -> ast.AST:
        """As `origin`, but it stops at a variable that is given a value in several places."""
        for _ in range(MAX_ALIASES):
            if isinstance(node, ast.Name) and len(self.bindings(node)) == 1:
                node = self._source(node) or node
        return node

    def _source(self, name: ast.Name) -> ast.AST | None:
        if name not in self._sources:
            self._sources[name] = self._latest_value(name)
        return self._sources[name]

    def _latest_value(self, name: ast.Name) -> ast.AST | None:
        if not (bindings := self.bindings(name)):
            return None
        binding = bindings[-1]
        if len(bindings) > 1:
            # In `x = f(x)`, the second x is the older one.
            around = {up for up in self.ancestors(name) if isinstance(up, ast.Assign)}
            reached = bisect.bisect(bindings, name.lineno, key=lambda binding: binding.lineno)
            earlier = (bindings[at] for at in reversed(range(reached)))
            binding = next((b for b in earlier if self.parent[b] not in around), binding)
        if not isinstance(binding, ast.Name):
            return binding
        match self.parent[binding]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return value
        return None

    def full_name(self, node: ast.AST) -> str:
        """`airflow.models.DAG` for `models.DAG`, under any alias. Empty for other expressions."""
        if node not in self._full_names:
            self._full_names[node] = self._resolve(node)
        return self._full_names[node]

    def _resolve(self, node: ast.AST) -> str:
        attributes: list[str] = []
        followed = 0
        while followed < MAX_ALIASES:
            if isinstance(node, ast.Attribute):
                attributes.insert(0, node.attr)
                node = node.value
            elif isinstance(node, ast.Name):
                source = self._source(node)
                if not isinstance(source, ast.Name | ast.Attribute):
                    head = self.imported.get(node.id, node.id) if source is None else node.id
                    return ".".join([head, *attributes])
                node, followed = source, followed + 1
            else:
                break
        return ".".join(["", *attributes])

    def callee(self, call: ast.Call) -> str:
        """The last name of what is called. `SomeOperator.partial(...)` counts as the operator."""
        name = self.full_name(call.func)
        if name != "functools.partial":
            name = name.removesuffix(".partial")
        return name.rpartition(".")[2]

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        calls = defaultdict(list)
        for call in self.all(ast.Call):
            if not isinstance(self.origin(call.func), Definition):
                calls[self.callee(call)].append(call)
        return calls

    def calls(self, *names: str) -> list[ast.Call]:
        """By `callee`. A function of this file is not Airflow's, whatever it is called."""
        return [call for name in names for call in self._calls.get(name, [])]

    def method_calls(self, name: str) -> list[ast.Call]:
        """Those on an object, which leaves out an imported function of the same name."""
        imported = tuple(f"{full}." for full in self.imported.values())
        return [
            call
            for call in self.calls(name)
            if (full := self.full_name(call.func)).endswith(f".{name}")
            and not f"{full}.".startswith(imported)
        ]

    @cached_property
    def uses(self) -> dict[str, list[ast.Name]]:
        """Every place where each name is read."""
        uses = defaultdict(list)
        for name in self.all(ast.Name):
            if isinstance(name.ctx, ast.Load):
                uses[name.id].append(name)
        return uses

    @cached_property
    def dags(self) -> list[ast.Call]:
        """Every `DAG(...)` and `@dag(...)`."""
        return self.calls("DAG") + [
            call for call in self.calls("dag") if self.full_name(call.func).startswith("airflow.")
        ]

    # Arguments

    def entries(self, node: ast.AST | None) -> Entries:
        """The named parts of a call or a dict: where each is written, and its value."""
        if node in self._entries:
            return self._entries[node]
        by_name = self._entries[node] = {}
        pending = [node] if node else []
        seen = set()
        while pending:
            current = self.origin(pending.pop())
            if current in seen:
                continue
            seen.add(current)
            if isinstance(current, ast.Call) and (
                current is node or self.callee(current) == "dict"
            ):
                for keyword in current.keywords:
                    if keyword.arg:
                        by_name.setdefault(keyword.arg, (keyword, keyword.value))
                    else:
                        pending.append(keyword.value)
            elif isinstance(current, ast.Dict):
                for key, value in zip(current.keys, current.values, strict=True):
                    if key is None:
                        pending.append(value)
                    elif name := self.string(key):
                        by_name.setdefault(name, (key, value))
            elif isinstance(current, ast.BinOp) and isinstance(current.op, ast.BitOr):
                pending += [current.left, current.right]
        return by_name

    def has_hidden_arguments(self, call: ast.Call) -> bool:
        """Whether `*` or `**` passes something that `entries` cannot list."""
        return any(isinstance(argument, ast.Starred) for argument in call.args) or not all(
            self.is_listed(keyword.value) for keyword in call.keywords if keyword.arg is None
        )

    def is_listed(self, table: ast.expr) -> bool:
        """Whether this is a dict whose every key is written out."""
        written = self.only_origin(table)
        if not isinstance(written, ast.Dict) or not all(map(self.string, written.keys)):
            return False
        uses = self.uses[table.id] if isinstance(table, ast.Name) else []
        # `table["key"] = ...` and `table.update(...)` may add more.
        return not any(isinstance(self.parent[use], ast.Subscript | ast.Attribute) for use in uses)

    @cached_property
    def named_values(self) -> list[tuple[str, ast.AST, ast.expr]]:
        """Every keyword argument and dict entry: its name, its call or dict, and its value."""
        holders: list[ast.AST] = [*self.all(ast.Call), *self.all(ast.Dict)]
        return [
            (name, holder, value)
            for holder in holders
            for name, (_, value) in self.entries(holder).items()
        ]

    def argument(self, call: ast.AST | None, name: str) -> ast.expr | None:
        entry = self.entries(call).get(name)
        return entry[1] if entry else None

    def string(self, node: ast.AST | None) -> str | None:
        """Text that is written out, here or in the one assignment to this name."""
        match node and self.only_origin(node):
            case ast.Constant(value=str(text)):
                return text
        return None

    def is_none(self, node: ast.AST) -> bool:
        return isinstance(value := self.only_origin(node), ast.Constant) and value.value is None
