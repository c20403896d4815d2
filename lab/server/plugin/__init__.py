"""What the lab adds to Airflow's API server."""
