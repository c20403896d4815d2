"""Changes to Airflow's own behaviour. Airflow runs without each of them."""
