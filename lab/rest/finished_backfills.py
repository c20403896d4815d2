"""A DAG has one backfill at a time, and Airflow is slow to notice that one has finished."""

from lab.rest.api import Api


def close(api: Api) -> None:
    """Spare the next backfill Airflow's wait of up to 30 s, whoever creates it."""
    api.request("POST", "/lab/close-backfills")
