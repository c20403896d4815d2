"""Airflow's own errors, each with its cause in the author's terms and its usual fix.

The entries are data, in entries/*.toml; docs/contributing.md describes them.
"""

from lab.diagnosis.catalogue.lookup import Cause, Error, cause_named, cause_of

__all__ = ["Cause", "Error", "cause_named", "cause_of"]
