"""Exercises, which are checked by running the learner's DAG on the real Airflow."""

from lab.exercises.checker import Checker
from lab.exercises.course_map import CourseMap
from lab.exercises.faults import Fault, check_tests
from lab.exercises.learner_exercise import Exercise, exercise, load_course_map, overview
from lab.exercises.scripts import ScriptResult, api_login, run_script
from lab.exercises.transactions import check_one_transaction
from lab.exercises.verdict import NotStarted, NotYet, TimedOut, Verdict

__all__ = [
    "Checker",
    "CourseMap",
    "Exercise",
    "Fault",
    "NotStarted",
    "NotYet",
    "ScriptResult",
    "TimedOut",
    "Verdict",
    "api_login",
    "check_one_transaction",
    "check_tests",
    "exercise",
    "load_course_map",
    "overview",
    "run_script",
]
