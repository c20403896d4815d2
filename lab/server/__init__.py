"""Code that runs as, or inside, the servers. Only this package imports Airflow."""
