"""The values that a run is started with."""

import json

from lab.api.models import Json
from lab.errors import BadInput

MAX_CONF_BYTES = 1_000_000


def checked_conf(conf: Json | str | None) -> Json:
    """`conf` as Airflow will store it; JSON text is accepted too."""
    try:
        values = json.loads(conf) if isinstance(conf, str) else {} if conf is None else conf
        text = json.dumps(values, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise BadInput(
            "conf is not JSON, which is how Airflow stores it.",
            evidence=str(error),
            next_step="Use a dict of strings, numbers, booleans, None, lists and dicts. "
            "For a date, pass `day.isoformat()`.",
        ) from None
    if not isinstance(values, dict):
        raise BadInput(
            f"conf must be a dict, not {type(values).__name__}.",
            next_step='Give each value a name, as in conf={"items": [1, 2]}.',
        )
    if len(text) > MAX_CONF_BYTES:
        raise BadInput(
            f"conf is {len(text):,} bytes as JSON; the lab sends at most {MAX_CONF_BYTES:,}.",
            next_step="Write the data to a file, and pass its path.",
        )
    return values
