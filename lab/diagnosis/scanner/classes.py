"""The arguments and attributes of the installed Airflow's classes, read from their source."""

import ast
import builtins
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lab.diagnosis.scanner.installed import Installation

MAX_HOPS = 8  # from an import to the module that defines the name
MARKERS = ("ABC", "Generic", "Protocol", "object")  # bases that add nothing
# Other bases from outside Airflow, and the attributes that they add.
PLAIN_BASES = {"Enum": ("name", "value"), "BaseModel": ("copy", "dict", "json")}


@dataclass(frozen=True)
class Class:
    """What cannot be read with certainty is None, and no rule judges by it."""

    airflow: Installation
    module: str
    node: ast.ClassDef
    is_extended: bool = False  # at run time it is replaced by a class that may have more members

    @property
    def name(self) -> str:
        return self.node.name

    def _class_named(self, name: str) -> "Class | None":
        return find_class(self.airflow, f"{self.module}.{name}")

    @cached_property
    def _bases(self) -> list["Class | str"]:
        names = (ast.unparse(base).partition("[")[0] for base in self.node.bases)
        return [self._class_named(name) or name.rpartition(".")[2] for name in names]

    @cached_property
    def _lineage(self) -> list["Class | str"]:
        """Itself and its ancestors, in the order in which Python searches them."""
        return [cls.stands_for for cls in _stand_in(self).__mro__[:-1]]

    @cached_property
    def _members(self) -> dict[str, ast.stmt]:
        return {name: node for node in _statements(self.node) for name in _defined_by(node)}

    def inherits(self, name: str) -> bool:
        return any(getattr(cls, "name", cls) == name for cls in self._lineage)

    def member(self, name: str) -> ast.stmt | None:
        owners = (cls for cls in self._lineage if isinstance(cls, Class))
        return next((cls._members[name] for cls in owners if name in cls._members), None)

    @cached_property
    def arguments(self) -> frozenset[str] | None:
        """The keywords that it takes, following `**kwargs` up through its bases."""
        names: set[str] = set()
        for cls in self._lineage:
            if not isinstance(cls, Class):
                return None
            init = cls._members.get("__init__")
            if isinstance(init, ast.FunctionDef):
                names |= keywords_of(init)
                use = _use_of_kwargs(init, names)
                if use != "passed on":
                    return frozenset(names) if use == "refused" else None
            elif any("define" in ast.unparse(d) for d in cls.node.decorator_list):
                fields = (o._fields for o in cls._lineage if isinstance(o, Class))
                return frozenset(names.union(*fields))
        return None

    @property
    def required(self) -> list[str]:
        """The keywords with no default, in the nearest `__init__`."""
        if not isinstance(init := self.member("__init__"), ast.FunctionDef):
            return []
        pairs = zip(init.args.kwonlyargs, init.args.kw_defaults, strict=True)
        return [parameter.arg for parameter, default in pairs if default is None]

    @property
    def _fields(self) -> set[str]:
        """What attrs makes arguments of. It drops a leading underscore."""
        names = set()
        for name, member in self._members.items():
            if isinstance(member, ast.AnnAssign):
                options = {
                    given.arg: given.value for given in getattr(member.value, "keywords", [])
                }
                if getattr(options.get("init"), "value", True):
                    names.add(getattr(options.get("alias"), "value", name.lstrip("_")))
        return names

    @cached_property
    def attributes(self) -> frozenset[str] | None:
        names: set[str] = set()
        for cls in self._lineage:
            if isinstance(cls, Class):
                if cls.is_extended:
                    return None
                names |= cls._own_attributes
            elif cls in PLAIN_BASES or hasattr(builtins, cls):
                names.update(
                    PLAIN_BASES[cls] if cls in PLAIN_BASES else dir(getattr(builtins, cls))
                )
            else:
                return None
        return None if "__getattr__" in names else frozenset(names)

    @cached_property
    def _own_attributes(self) -> set[str]:
        stored = (node for node in ast.walk(self.node) if isinstance(node, ast.Attribute))
        names = {*self._members, *(node.attr for node in stored if isinstance(node.ctx, ast.Store))}
        metaclasses = (self._class_named(ast.unparse(given.value)) for given in self.node.keywords)
        return names.union(*(metaclass._members for metaclass in metaclasses if metaclass))

    @cached_property
    def template_fields(self) -> frozenset[str] | None:
        """The templated attributes, and the arguments that go into them under another name."""
        declared = getattr(self.member("template_fields"), "value", None)
        if declared is None:
            return None
        names: set[str] = set()
        for node in ast.walk(declared):
            if isinstance(node, ast.Constant):
                names.add(str(node.value))
            elif isinstance(node, ast.Attribute):  # as in `*Base.template_fields`
                owner = self._class_named(ast.unparse(node.value))
                if owner is None or owner.template_fields is None:
                    return None
                names |= owner.template_fields
        inits = (cls._members.get("__init__") for cls in self._lineage if isinstance(cls, Class))
        for node in (node for init in inits if init for node in ast.walk(init)):
            targets = getattr(node, "targets", [getattr(node, "target", None)])
            into = {getattr(node, "arg", ""), *(getattr(target, "attr", "") for target in targets)}
            if into & names and (value := getattr(node, "value", None)):
                names |= {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}
        return frozenset(names)


@functools.cache
def _stand_in(cls: Class | str) -> Any:
    """An empty class with the same ancestry, so that Python itself works out the order."""
    bases = [base for base in cls._bases if base not in MARKERS] if isinstance(cls, Class) else []
    return type("StandIn", tuple(map(_stand_in, bases)), {"stands_for": cls})


def keywords_of(function: ast.FunctionDef) -> set[str]:
    parameters = function.args.posonlyargs + function.args.args + function.args.kwonlyargs
    return {parameter.arg for parameter in parameters} - {"self", "cls"}


def find_class(airflow: Installation, dotted: str) -> Class | None:
    definition = find(airflow, dotted)
    return definition if isinstance(definition, Class) else None


@functools.cache
def find(airflow: Installation, dotted: str) -> Class | ast.FunctionDef | None:
    """The class or function that a name in Airflow stands for, through imports and redirects."""
    is_extended = False
    for _ in range(MAX_HOPS):
        if not dotted.startswith("airflow."):
            break
        module, _, name = dotted.rpartition(".")
        is_extended |= _is_built_at_run_time(airflow, module, name)
        match _names_in(airflow, module).get(name) or airflow.resolve_import(dotted).target:
            case ast.ClassDef() as node:
                return _class(airflow, module, node, is_extended)
            case ast.FunctionDef() as function:
                return function
            case str(target):
                dotted = target
    return None


_class = functools.cache(Class)  # one object for each class, which then reads its members once


def _is_built_at_run_time(airflow: Installation, module: str, name: str) -> bool:
    """A lazy module shows type checkers one class, and its table may point to a computed class."""
    for statement in airflow.syntax_tree(module).body:
        if isinstance(table := getattr(statement, "value", None), ast.Dict):
            for key, home in zip(table.keys, table.values, strict=True):
                if getattr(key, "value", None) == name and isinstance(home, ast.Constant):
                    statements = airflow.syntax_tree(str(home.value)).body
                    return any(
                        isinstance(node, ast.Assign) and name in _defined_by(node)
                        for node in statements
                    )
    return False


@functools.cache
def _names_in(airflow: Installation, module: str) -> dict[str, ast.stmt | str]:
    """Each definition, and the full name of each import, also of an import for type checkers."""
    names: dict[str, ast.stmt | str] = {}
    for node in _statements(airflow.syntax_tree(module)):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            if not isinstance(names.get(node.name), str):  # a fallback, should that import fail
                names[node.name] = node
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:  # of two branches, the first is for the newer Airflow
                names.setdefault(alias.asname or alias.name, f"{node.module}.{alias.name}")
    return names


def _statements(block: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            yield from _statements(node)
        elif isinstance(node, ast.stmt):
            yield node


def _defined_by(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
    return [getattr(target, "id", None) or getattr(target, "name", "") for target in targets]


def _use_of_kwargs(init: ast.FunctionDef, names: set[str]) -> str:
    """Whether other keywords are "refused", "passed on" or "kept". Adds those read by name."""
    if init.args.kwarg is None:
        return "refused"
    use, kwargs = "kept", init.args.kwarg.arg
    for node in ast.walk(init):
        match node:
            case ast.If(test=ast.Name(id=name), body=[ast.Raise()]) if name == kwargs:
                return "refused"
            case ast.Call(func=ast.Attribute(attr="__init__")):
                spread = (ast.unparse(given.value) for given in node.keywords if given.arg is None)
                use = "passed on" if kwargs in spread else use
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id=name), attr="pop"),
                args=[ast.Constant(value=str(key)), *_],
            ) if name == kwargs:
                names.add(key)
    return use
