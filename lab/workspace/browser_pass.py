"""The cookie by which JupyterLab tells Airflow that a browser is signed in.

Browsers send a cookie to every port of its host, so JupyterLab can set one that Airflow reads.
For the same reason, each workspace's cookies need names of their own.
"""

import hmac
import time
from dataclasses import dataclass

LIFETIME = 24 * 3600  # seconds, as for Airflow's own login
# How JupyterLab's server is given its login token, and the secret that signs a pass.
TOKEN_VARIABLE, SECRET_VARIABLE = "JUPYTER_TOKEN", "LAB_PASS_SECRET"


@dataclass(frozen=True, repr=False)
class Passes:
    secret: str  # Airflow's `api.secret_key`

    @property
    def cookie(self) -> str:
        return f"airflow-lab-{self._sign('name')[:10]}"

    def issue(self) -> str:
        ends = str(int(time.time()) + LIFETIME)
        return f"{ends}.{self._sign(ends)}"

    def seconds_left(self, value: str) -> float:
        """Zero for a pass that has ended, or that this workspace never issued."""
        ends, _, signature = value.partition(".")
        if not value.isascii() or not hmac.compare_digest(signature, self._sign(ends)):
            return 0
        return max(int(ends) - time.time(), 0)

    def _sign(self, text: str) -> str:
        return hmac.new(self.secret.encode(), f"browser pass {text}".encode(), "sha256").hexdigest()
