"""What the installed Airflow does with an imported name, read from its source.

Importing Airflow takes seconds and creates its home folder, so its files are only parsed.
"""

import ast
import functools
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

# Served by a module `__getattr__` that warns for other names, but not for these.
QUIET = {"airflow.DAG", "airflow.Asset", "airflow.XComArg"}


class Status(Enum):
    WORKS = auto()
    WARNS = auto()
    MISSING = auto()


@dataclass(frozen=True)
class Fate:
    name: str  # the part of the dotted name that decided it
    status: Status
    target: str = ""  # the whole dotted name, as Airflow itself redirects it


@dataclass(frozen=True)
class _Module:
    names: frozenset[str] = frozenset()
    warns_on_import: bool = False
    lazy_names: frozenset[str] = frozenset()
    lazy_names_warn: bool = False
    is_open: bool = False  # its names cannot be listed, so none is called missing
    redirects: dict[str, dict[str, str]] = field(default_factory=dict)  # module, name, new name


@functools.cache
def fate_of(dotted: str) -> Fate:
    """A name outside Airflow counts as missing from it."""
    module = "airflow"
    if dotted.partition(".")[0] != module:
        return Fate(dotted, Status.MISSING)
    redirects: dict[str, str] = {}
    for part in dotted.split(".")[1:]:
        name, facts = f"{module}.{part}", _module(module)
        redirects = redirects | facts.redirects.get(module, {})
        if _path(name) or name in facts.redirects:
            module, redirects = name, facts.redirects.get(name, {})
        elif part in facts.names:
            return Fate(name, Status.WARNS if facts.warns_on_import else Status.WORKS)
        elif part in redirects or "*" in redirects:
            target = redirects.get(part) or f"{redirects['*']}.{part}"
            if part in _module(target).names:  # some of Airflow's tables give only the module
                target += f".{part}"
            if fate_of(target).status is Status.MISSING:
                return Fate(name, Status.MISSING)
            return Fate(name, Status.WARNS, target=target + dotted.removeprefix(name))
        elif part in facts.lazy_names and facts.lazy_names_warn and name not in QUIET:
            return Fate(name, Status.WARNS)
        elif part in facts.lazy_names or facts.is_open or part.startswith("__"):
            return Fate(name, Status.WORKS)
        else:
            return Fate(name, Status.MISSING)
    if "*" in redirects:  # the whole module has moved
        return Fate(module, Status.WARNS, target=redirects["*"])
    return Fate(module, Status.WORKS)


def home_of(name: str) -> str:
    """Where an operator, sensor or hook of this name lives now, if Airflow knows."""
    for package in ("airflow.operators", "airflow.sensors", "airflow.hooks"):
        for moved in _module(package).redirects.values():
            if name in moved:
                return moved[name]
    return ""


@functools.cache
def syntax_tree(module: str) -> ast.Module:
    """Empty for a module that is not installed."""
    path = _path(module)
    return ast.parse(path.read_bytes() if path and path.is_file() else "")


@functools.cache
def _path(module: str) -> Path | None:
    spec = importlib.util.find_spec("airflow")
    for root in (spec and spec.submodule_search_locations) or []:
        place = Path(root)
        for part in module.split(".")[1:]:
            # Listed, not probed: on macOS `models/DAG.py` would be found as `models/dag.py`.
            if not {part, f"{part}.py"} & _listing(place):
                break
            place /= part
        else:
            options = [place / "__init__.py", place.with_suffix(".py"), place]
            return next(option for option in options if option.exists())
    return None


@functools.cache
def _listing(folder: Path) -> frozenset[str]:
    return frozenset(path.name for path in folder.iterdir()) if folder.is_dir() else frozenset()


@functools.cache
def _module(module: str) -> _Module:
    tree = syntax_tree(module)
    statements = list(_run_at_import(tree))
    names = frozenset(name for statement in statements for name in _bound_by(statement))
    hooks = [s for s in statements if isinstance(s, ast.FunctionDef) and s.name == "__getattr__"]
    tables = [s for s in statements if isinstance(s, ast.Assign | ast.AnnAssign)] if hooks else []
    return _Module(
        names=names,
        warns_on_import=any(
            isinstance(s, ast.Expr) and ast.unparse(s).startswith("warnings.warn(")
            for s in tree.body
        ),
        lazy_names=frozenset(
            node.value
            for statement in hooks + tables
            if _bound_by(statement) != ["__all__"]  # it lists some names that are gone
            for node in ast.walk(statement)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ),
        lazy_names_warn=any("warn(" in ast.unparse(hook) for hook in hooks),
        is_open="*" in names or ("__getattr__" in names and not hooks),
        redirects=_redirects(module, tree) if "add_deprecated_classes" in names else {},
    )


def _run_at_import(block: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test):
            yield from _run_at_import(ast.Module(node.orelse, []))
        elif isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            yield from _run_at_import(node)
        else:
            yield node


def _bound_by(statement: ast.AST) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _redirects(module: str, tree: ast.Module) -> dict[str, dict[str, str]]:
    """Read the tables given to `add_deprecated_classes`: {submodule: {name: new name}}."""
    redirects = {}
    for table in (node for node in ast.walk(tree) if isinstance(node, ast.Dict)):
        for key, value in zip(table.keys, table.values, strict=True):
            if isinstance(value, ast.Dict):
                # The only key that is not a literal is `__name__`, the module itself.
                owner = f"{module}.{key.value!s}" if isinstance(key, ast.Constant) else module
                redirects[owner] = ast.literal_eval(value)
    return redirects
