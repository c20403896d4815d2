"""What the lab adds to Airflow's DAG processor: which files it reads, and what it has read."""
