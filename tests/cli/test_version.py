from importlib.metadata import version


def test_version_names_the_lab_and_airflow_in_any_folder(tmp_path, command):
    done = command(tmp_path, "--version")
    assert done.returncode == 0
    assert done.stdout == f"Airflow Lab {version('airflow-lab')}, Apache Airflow 3.4.1\n"
