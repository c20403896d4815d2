"""Exercises, which are checked by running the learner's DAG on the real Airflow."""

from lab.exercises.checker import Checker, NotYet
from lab.exercises.practice import Exercise, exercise, overview
from lab.exercises.verdict import Verdict

__all__ = ["Checker", "Exercise", "NotYet", "Verdict", "exercise", "overview"]
