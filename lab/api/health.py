"""Which of Airflow's components have a recent heartbeat."""

import contextlib

import httpx

from lab.api.models import Json

COMPONENTS = ("scheduler", "dag-processor", "triggerer")


def read(reply: Json) -> dict[str, bool]:
    """The status is 200 even when parts are down. One that has never run has no status."""
    return {name: reply[name.replace("-", "_")]["status"] == "healthy" for name in COMPONENTS}


def probe(http: httpx.Client, url: str) -> dict[str, bool]:
    """For an Airflow that is starting: one look, with no login, which never fails."""
    healthy = dict.fromkeys(("api-server", *COMPONENTS), False)
    with contextlib.suppress(httpx.TransportError, ValueError, KeyError):
        # Tasks talk to this API, which builds itself at its first request.
        healthy["api-server"] = http.get(f"{url}/execution/health").is_success
        healthy |= read(http.get(f"{url}/api/v2/monitor/health").json())
    return healthy
