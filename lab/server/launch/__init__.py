"""Starts Airflow's components and commands, and looks after them."""
