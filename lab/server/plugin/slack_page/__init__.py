"""The Slack inbox's web page.

Airflow's API server serves it, so it has Airflow's address and login on every runtime and behind
JupyterHub's proxy. The browser never gets the inbox's secret. Only `settings` imports Airflow.
"""
