import sqlite3
from contextlib import closing

from lab.exercises import Checker, NotYet

QUOTED, UNKNOWN = "baker's bread", "soup"
STOCK = {"tea": 140, QUOTED: 26}
OLD_TEA = 3
FILE = "ex_warehouse.db"


def check(it: Checker) -> None:
    it.sql("DROP TABLE IF EXISTS ex_stock")
    it.sql("CREATE TABLE ex_stock AS SELECT 'tea' AS item, ? AS units", [OLD_TEA])
    with closing(sqlite3.connect(it.af.data_dir / FILE)) as warehouse, warehouse:
        warehouse.execute("DROP TABLE IF EXISTS ex_stock")
        warehouse.execute("CREATE TABLE ex_stock (item TEXT, units INTEGER)")
        warehouse.executemany("INSERT INTO ex_stock VALUES (?, ?)", STOCK.items())
    it.af.set_connection("ex_warehouse", it.af.database_uri().removesuffix("shop.db") + FILE)
    runs = {item: it.start({"item": item}) for item in (*STOCK, UNKNOWN)}

    it.stage("`units` queries the warehouse's database")
    task = it.finish(runs["tea"])["units"]
    look = "Return the column `units` of the item's row, as a number."
    if it.returned(task, int) == OLD_TEA:
        look = "That number is from the shop's old table. Use a hook with `ex_warehouse`."
    it.returns(task, STOCK["tea"], given="for tea", look=look)

    it.stage("An item name can contain a quote")
    run = it.finish(runs[QUOTED], expect=None)
    if any(task.state == "failed" and "OperationalError" in task.log() for task in run):
        raise NotYet(
            f"The query breaks on the `'` in `{QUOTED}`.",
            look="Write `?` in the query, and pass the item in `parameters`.",
        )
    it.returns(run["units"], STOCK[QUOTED], given=f"for {QUOTED}", look="Use the param `item`.")

    it.stage("An unknown item has 0 units")
    it.returns(
        it.finish(runs[UNKNOWN], expect=None)["units"],
        0,
        given=f"for {UNKNOWN}, which is not in the table",
        look="`get_first` returns `None` when no row matches.",
    )
