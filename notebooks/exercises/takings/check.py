from lab.exercises import Checker

# For each day: the number of orders, and the sum of their amounts.
DAYS = {"2022-10-02": (7, 74), "2023-03-15": (7, 89)}


def check(it: Checker) -> None:
    runs = {day: it.start({"day": day}) for day in DAYS}
    for day, (orders, total) in DAYS.items():
        add_up = it.finish(runs[day])["add_up"]
        returned = it.returned(add_up, int)
        if returned == 0:
            look = "A default such as `.get(key, 0)` hides the error. Read the log of `fetch`."
        elif returned == orders:
            look = "That is the number of orders. Add up their amounts instead."
        else:
            look = 'Add up the amount of every order that was fetched for `params["day"]`.'
        it.returns(add_up, total, given=f"for {day}", look=look)
