"""What keeps DAG code from real systems, and secrets from view. None of it is optional."""
