"""The lessons' diagrams. `python -m tools.pictures` writes them to notebooks/pictures/."""

from pathlib import Path

from tools.pictures import alerts, basics, between_dags, dates, values, waiting

FOLDER = Path(__file__).parents[2] / "notebooks/pictures"
DRAWINGS = [
    alerts.callbacks,
    alerts.failure_to_slack,
    basics.components,
    basics.kinds_of_test,
    basics.parse_and_run,
    basics.task_states,
    between_dags.asset_conditions,
    between_dags.asset_partitions,
    between_dags.trigger_wait_asset,
    dates.backfill_dates,
    dates.data_intervals,
    values.connection_lookup,
    values.xcom_backend,
    values.xcom_database,
    waiting.limits,
    waiting.sensor_slots,
    waiting.trigger_rules,
]


def files() -> dict[str, str]:
    """Each picture's SVG, by its file name, which is that of the function that draws it."""
    return {f"{draw.__name__.replace('_', '-')}.svg": draw().svg() for draw in DRAWINGS}
