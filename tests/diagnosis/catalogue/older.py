"""Errors as older Airflows raised them, where 3.4 has other words or other frames.

`explain` also reads the logs of those versions. The key is the entry that must explain the error.
"""

from lab.diagnosis.catalogue import Error

OLDER_ERRORS = {
    # Airflow 3.1 to 3.3
    "invalid-deadline": Error(
        "ValueError", "Callbacks of type builtin_function_or_method are not currently supported"
    ),
    "date-not-datetime": Error(
        "TypeError",
        "argument 'input': 'date' object cannot be cast as 'str'",
        ("_default_start_date", "parse", "_parse"),
    ),
    "no-loops": Error(
        "AttributeError", "'_TaskGroupFactory' object has no attribute 'loop'", in_own_code=True
    ),
    # Airflow 3.1 and 3.2
    "task-result-returned": Error(
        "TypeError",
        "cannot serialize object of type <class 'function'>",
        ("_xcom_push", "serialize_value", "serialize"),
    ),
    "bash-not-text": Error(
        "TypeError",
        "write() argument must be str, not list",
        ("execute", "_run_rendered_script_file", "func_wrapper"),
    ),
    # Airflow 3.1
    "unregistered-class": Error(
        "ValueError",
        "Unknown priority strategy up",
        ("apply_defaults", "__init__", "validate_and_load_priority_weight_strategy"),
    ),
    "asset-watcher": Error(
        "ValueError", "The trigger used to watch an asset must inherit ``BaseEventTrigger``"
    ),
    "dict-expected": Error(
        "TypeError",
        "cannot convert dictionary update sequence element #0 to a sequence",
        ("run", "_prepare", "get_template_env"),
    ),
    "context-parameter-first": Error(
        "ValueError",
        "The function signature broke while assigning defaults to context key parameters.",
    ),
}
