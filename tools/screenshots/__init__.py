"""Takes the lessons' screenshots of Airflow's UI. Run `python -m tools.screenshots`."""
