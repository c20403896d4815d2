"""Hides the package of this name from the tests' processes, as the lab hides it from Airflow.

Each of the many that import nbformat or Airflow would spend over a second on its grammar.
"""

raise ImportError("rfc3987_syntax is hidden from the tests")
