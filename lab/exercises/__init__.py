"""Exercises, which are checked by running the learner's DAG on the real Airflow."""

from lab.exercises.checker import Checker
from lab.exercises.faults import Fault, check_tests
from lab.exercises.practice import Exercise, course_map, exercise, overview
from lab.exercises.standings import CourseMap
from lab.exercises.transactions import check_one_transaction
from lab.exercises.verdict import NotYet, TimedOut, Verdict

__all__ = [
    "Checker",
    "CourseMap",
    "Exercise",
    "Fault",
    "NotYet",
    "TimedOut",
    "Verdict",
    "check_one_transaction",
    "check_tests",
    "course_map",
    "exercise",
    "overview",
]
