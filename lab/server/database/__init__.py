"""What the lab keeps in Airflow's database."""
