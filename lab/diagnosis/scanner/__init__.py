"""Says what Airflow 3 does with code and commands written for Airflow 1.10 or 2.

Scanned code is only parsed, never imported, and neither is Airflow.
"""

from lab.diagnosis.scanner.backfill_command import Translation, old_command
from lab.diagnosis.scanner.finding import Effect, Finding
from lab.diagnosis.scanner.fixes import Fixes
from lab.diagnosis.scanner.report import Report, scan

__all__ = [
    "Effect",
    "Finding",
    "Fixes",
    "Report",
    "Translation",
    "old_command",
    "scan",
]
