"""Has Airflow read DAGs that are written in YAML, which it does only when told to."""

from pathlib import Path
from typing import Any

from airflow.sdk.importers.yaml_importer import YamlDagImporter

from lab.server.parsing import discovery, import_path


class VisibleYamlImporter(YamlDagImporter):
    """Airflow's importer takes the files whose `$schema` names a DAG, and editors' copies too."""

    def might_contain_dag(self, definition: Any, safe_mode: bool) -> bool:
        if discovery.is_left_out(Path(str(definition))):
            return False
        return super().might_contain_dag(definition, safe_mode)

    def import_definition(self, definition: Any, bundle: Any) -> Any:
        import_path.before_import(Path(str(definition)))  # no cluster policy is called for YAML
        return super().import_definition(definition, bundle)
