"""How the error of a parse begins where Airflow records none. Neither has a traceback."""

CRASHED = "Python stopped while importing it, with no error. Look for os._exit() or a crash in C."
NOT_STORED = "Its DAGs could not be stored."
