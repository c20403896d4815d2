"""Airflow's database as a whole: upgrading it for a newer Airflow, and going back."""
