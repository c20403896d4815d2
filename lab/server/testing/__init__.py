"""What gives each test of the pytest plugin a clean Airflow."""
