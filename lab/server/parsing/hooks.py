"""The names in Airflow's DAG processor that the lab overrides or wraps.

They are checked at each start: an override of a method that is gone would silently never run.
"""

MANAGER = "airflow.dag_processing.manager:DagFileProcessorManager"
OVERRIDDEN = (
    "before_run",
    "claim_priority_files",
    "fetch_callbacks",
    "handle_removed_files",
    "handle_parsing_result",
    "persist_parsing_result",
)
START_PARSE = "airflow.dag_processing.processor:DagFileProcessorProcess.start"
HANDLE_REQUEST = "airflow.dag_processing.processor:DagFileProcessorProcess._handle_request"

TARGETS = (*(f"{MANAGER}.{method}" for method in OVERRIDDEN), START_PARSE, HANDLE_REQUEST)
