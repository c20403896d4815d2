"""Brings what earlier labs stored up to today's formats. Airflow's own is in runtime/database/.

| Record           | From                  | Step                              | Run by     |
| state.json       | format 1              | state.py                          | any start  |
| .lab/repository  | no format (0.3.0)     | move_out.py                       | any start  |
| .course.json     | not yet there (0.1.0) | first_course.py, earlier_work.py  | `lab init` |
"""
