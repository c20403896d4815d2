"""What every result has: a plain text for terminals and tests, and HTML for notebooks."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from lab.masking import mask

if TYPE_CHECKING:
    import jinja2

T = TypeVar("T")
OPTION_OR_DATE = re.compile(r"(?<![\w/.-])(?:--\w[\w-]*|\d{4}-\d\d-\d\d)")


class View:
    """A result that can show itself.

    `str()` carries the facts and holds no ids, ports or clock times, because nbval compares it.
    The HTML comes from `templates/<template>.html`, which sees the result as `it`.
    Both forms are masked. Declare a dataclass that inherits this with `repr=False`.
    """

    template: ClassVar[str] = "text"

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if plain := vars(cls).get("__str__"):
            cls.__str__ = lambda self: mask(plain(self))  # type: ignore[method-assign]

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # Without the class, JupyterLab would typeset "$4 and $5" as a formula.
        return f'<div class="mathjax_ignore">{render(self.template, it=self)}</div>'


class ListView(View, Generic[T]):
    """A result that can also be counted, indexed and looped over."""

    @property
    def _items(self) -> tuple[T, ...]:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __getitem__(self, index: int) -> T:
        return self._items[index]


def render(template: str, **values: object) -> str:
    """Fill a template. Every value is masked and escaped."""
    return _templates().get_template(f"{template}.html").render(**values).strip()


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2  # not at the top: `import lab` must stay quick

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lab.display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_masked,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["code"] = _code
    environment.filters["unbroken"] = _unbroken
    environment.filters["numbered_items"] = _numbered_items
    return environment


def _masked(value: object) -> object:
    """Markup stays markup, and anything else becomes a string, which Jinja then escapes."""
    from markupsafe import Markup

    return Markup(mask(value)) if isinstance(value, Markup) else mask(str(value))


def _code(text: str) -> str:
    """Escape a sentence, and set its `backticked` parts as code."""
    from markupsafe import Markup

    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(_unbroken(text))))


def _unbroken(text: str) -> str:
    """Escape text, and keep each --option and date whole. A browser breaks after any hyphen."""
    from markupsafe import Markup, escape

    span = r'<span style="white-space:nowrap">\g<0></span>'
    return Markup(OPTION_OR_DATE.sub(span, str(escape(mask(str(text))))))


def _numbered_items(paragraph: str) -> list[str]:
    return re.split(r"^\d+\. ", paragraph, flags=re.M)[1:]
