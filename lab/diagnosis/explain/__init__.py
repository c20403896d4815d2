"""Why a run failed, is stuck, or is green but wrong, and why a DAG has no run.

The pure rules that `rules.py` lists turn `Facts` into findings. `lab.client.facts` fetches those.
"""

from lab.diagnosis.explain.explanation import Diagnosis, Explanation

__all__ = ["Diagnosis", "Explanation"]
