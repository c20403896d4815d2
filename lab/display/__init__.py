"""Plain data to text and HTML. Nothing here makes a request."""

from lab.display.view import View, render

__all__ = ["View", "render"]
