"""Brings what earlier labs stored up to today's formats. lab.runtime.database does Airflow's.

state.py          state.json, by its format number, before a start
move_out.py       a repository's .lab/ from 0.3.0, which still holds the state, before a start
first_course.py   the course that 0.1.0 wrote, in `lab init`
earlier_work.py   what was typed into the lessons of 0.1.0, as my-lessons/ is renewed
"""
