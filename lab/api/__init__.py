"""The only code that talks to Airflow. `client.Api` has the calls, and `models` their results."""
