"""What a rule is given: a parsed file, and the Airflow against which it is judged."""

import ast

from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.source.code import Code


class ScannedCode(Code):
    def __init__(self, text: str, tree: ast.Module, airflow: Installation) -> None:
        super().__init__(text, tree)
        self.airflow = airflow
