"""Masks all that a notebook's kernel shows, whatever program then saves the notebook."""

import sys
from typing import Any

from lab import masking
from lab.display.status import in_notebook

OUTPUTS = ("stream", "display_data", "update_display_data", "execute_result", "error")
PICTURES = ("image/png", "image/jpeg")  # in base64, which masking could only damage


def mask_outputs() -> None:
    """A cell may print an XCom or an error of its own, and neither goes through a view."""
    if not in_notebook():
        return
    session = sys.modules["IPython"].get_ipython().kernel.session
    serialize = type(session).serialize

    def masked(message: dict[str, Any], *args: Any, **options: Any) -> Any:
        # The reply to a cell that failed repeats the error, and papermill prints that.
        kind, content = message["header"]["msg_type"], message.get("content")
        if isinstance(content, dict) and (kind in OUTPUTS or content.get("status") == "error"):
            message = message | {"content": masking.mask_all(content, masking.masker(), PICTURES)}
        return serialize(session, message, *args, **options)

    session.serialize = masked
