"""The lessons, and the heading under which each topic is taught."""

from lab.diagnosis.topics import Topic
from lab.lesson import Lesson

# Each part of the course, by its first lesson.
PARTS = {
    "00_first_dag": "Part 1: the core",
    "08_connections": "Part 2: your first week",
    "16_assets": "Part 3: on your own",
}
HEADINGS = {
    "00_first_dag": {
        Topic.WRITING_A_DAG: "Write a DAG",
        Topic.COMPONENTS: "Who did what",
        Topic.FAILED_TASK: "Break it: a task fails",
        Topic.IMPORT_ERROR: "Break it: an import error",
        Topic.PAUSED_DAG: "Break it: a paused DAG",
    },
    "01_slack_alerts": {
        Topic.CONNECTIONS: "Keep the URL in a connection",
        Topic.CALLBACKS: "Write a failure callback",
        Topic.FAILED_CALLBACK: "Break it: an error in the callback",
    },
    "02_xcom": {
        Topic.XCOM: "Push and pull",
        Topic.EMPTY_PULL: "Break it: a pull with only a key",
        Topic.TEMPLATES: "Templates",
        Topic.TASKFLOW: "TaskFlow: let Airflow write the address",
        Topic.TASK_GROUPS: "A group of tasks that you can reuse",
        Topic.CROSS_DAG_PULL: "Pulling from another DAG",
        Topic.SERIALIZING: "What an XCom can hold",
    },
    "03_schedules": {
        Topic.SCHEDULES: "A DAG that runs by itself",
        Topic.LOGICAL_DATE: "The logical date",
        Topic.CATCHUP: "Catchup",
        Topic.DATA_INTERVALS: "Data intervals and the two cron timetables",
        Topic.NO_DATE: "Break it: a run that you start by hand",
        Topic.EMPTY_RUN: "Break it: a date before the start",
    },
    "04_backfill": {
        Topic.BACKFILL: "Run the missing days",
        Topic.CLEARING: "Clear a run to run it again",
        Topic.REPROCESSING: "Dates that already have a run",
        Topic.MARKING: "Mark dates as done, without running them",
    },
    "05_trigger_dags": {
        Topic.TRIGGERING: "A parent and a child",
        Topic.PAUSED_CHILD: "Break it: a paused child",
        Topic.CONF: "Break it: a missing key",
        Topic.WAITING_FOR_CHILD: "Waiting for the child",
        Topic.REPEATED_RUN_ID: "The same run id twice",
        Topic.ASSETS: "The other way round: an asset",
    },
    "06_old_tutorials": {
        Topic.OLD_IMPORTS: "It fails to import",
        Topic.OLD_CONTEXT: "It fails when run",
        Topic.OLD_BEHAVIOUR: "It is silently wrong",
        Topic.OLD_DEFAULTS: "A default that changed",
        Topic.DATABASE_ACCESS: "Airflow's database, from a task",
    },
    "08_connections": {
        Topic.VARIABLES: "A Variable",
        Topic.HOOKS: "A connection and its hook",
        Topic.HTTP: "Break it: call an API",
        Topic.TOP_LEVEL_CODE: "Break it: the top of the file",
    },
    "09_branching": {
        Topic.BRANCHING: "Choose a branch",
        Topic.SKIPPED_JOIN: "Break it: join the branches",
        Topic.HIDDEN_FAILURE: "Break it: clean up after a failure",
        Topic.TEARDOWNS: "Setup and teardown",
    },
    "10_sensors": {
        Topic.SENSORS: "Three ways to wait",
        Topic.SENSOR_TIMEOUTS: "When it never comes",
        Topic.SENSOR_SLOTS: "Break it: sensors take every slot",
        Topic.EXTERNAL_SENSORS: "Wait for another DAG",
        Topic.APPROVALS: "Wait for a person",
    },
    "11_dynamic_dags": {
        Topic.MAPPING: "One task for each item of a list",
    },
    "12_limits": {
        Topic.RETRIES: "Try again",
        Topic.TIMEOUTS: "Break it: a task that hangs",
        Topic.POOLS: "Share with a pool",
        Topic.ACTIVE_TASKS: "Limit runs and tasks",
        Topic.ACTIVE_RUNS: "Limit runs and tasks",
        Topic.DEPENDS_ON_PAST: "One day after another",
    },
    "13_alerts_at_work": {
        Topic.DAG_CALLBACKS: "A task's callback, or the DAG's?",
        Topic.NOTIFIERS: "A ready-made callback",
        Topic.BOT_TOKENS: "A bot token",
        Topic.LATE_RUNS: "A run that is late",
    },
    "14_testing": {
        Topic.OWN_OPERATORS: "An operator of your own",
        Topic.DAG_TEST: "A whole run, with dag.test()",
    },
}
LESSONS = {
    topic: Lesson(name, heading)
    for name, topics in HEADINGS.items()
    for topic, heading in topics.items()
}
