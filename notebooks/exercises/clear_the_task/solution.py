"""The fix as two `airflow` commands. The DAG file does not change.

In the UI: add the Variable under Admin, Variables. Then click the red square of book_payment,
click the circular arrow, keep Downstream selected, and click Confirm.
"""

import subprocess

COMMANDS = r"""
airflow variables set ex_account_river_dairy 9895
airflow tasks clear ex_payments --task-regex '^book_payment$' --downstream \
    --start-date 2022-12-02 --end-date 2022-12-02 --yes
"""
subprocess.run(["sh", "-ec", COMMANDS], check=True)
