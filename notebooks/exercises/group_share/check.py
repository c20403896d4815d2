from lab.exercises import Checker

# For each day: its sales, and the sales of each item.
SALES = {
    "2022-10-02": (74, {"beans": 18, "coffee": 12}),
    "2022-10-03": (66, {"beans": 54, "coffee": 12}),
}


def check(it: Checker) -> None:
    runs = {day: it.start({"day": day}) for day in SALES}
    for day, (total, sales) in SALES.items():
        run = it.finish(runs[day])
        shares = {item: round(100 * sold / total) for item, sold in sales.items()}
        for item, sold in sales.items():
            percent = run[f"{item}.percent"]
            seen = it.returned(percent, int)
            if seen == 0:
                look = f"The amount did not arrive. The full task id is `{item}.add_up`."
            elif seen == sold:
                look = (
                    "The amount arrives, but it is still divided by 100. Divide by the day's total."
                )
            elif seen in shares.values():
                look = "That is the other item's share. Each group must use its own `add_up`."
            else:
                look = f"Return `round(100 * sold / total)`. Here `sold` is {sold} of {total}."
            it.returns(percent, shares[item], given=f"for {day}", look=look)
