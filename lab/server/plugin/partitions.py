"""Partitions that wait for more asset events. Airflow's API cannot delete them."""

from typing import Annotated

from fastapi import APIRouter, Body
from sqlalchemy import text

from lab.server import compat
from lab.server.plugin.session import Database

router = APIRouter()


@router.post("/delete-partitions")
def delete_partitions(session: Database, dag_id: Annotated[str, Body(embed=True)]) -> None:
    """Both tables outlive their DAG, so a new DAG of that id would count the old events."""
    if compat.is_before(3, 2):
        return
    for table in ("partitioned_asset_key_log", "asset_partition_dag_run"):
        session.execute(text(f"DELETE FROM {table} WHERE target_dag_id = :id"), {"id": dag_id})
