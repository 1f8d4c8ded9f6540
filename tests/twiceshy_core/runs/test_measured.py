from twiceshy_core.runs.migrations import Migration, TableLock, measured


def test_what_was_measured_is_worded_with_its_effect():
    locks = (TableLock(table="orders", mode="ACCESS EXCLUSIVE"), TableLock(table="users", mode="ROW EXCLUSIVE"))
    migration = Migration(name="a", seconds=12.34, locks=locks, dropped=("column orders.note",))
    assert measured(migration) == (
        "took 12.3 s; locked orders (ACCESS EXCLUSIVE, which blocks reads and writes), users (ROW EXCLUSIVE); "
        "dropped column orders.note"
    )


def test_nothing_found_is_not_the_same_as_not_measured():
    assert measured(Migration(name="a", drops=("table orders",))) == "not measured"
    assert measured(Migration(name="a", seconds=0)) == "took 0.00 s; locks not measured; drops not measured"
    assert measured(Migration(name="a", seconds=0.02, locks=(), dropped=())) == (
        "took 0.02 s; locked no existing table; dropped no table or column"
    )


def test_a_long_list_says_how_much_it_leaves_out():
    migration = Migration(name="a", seconds=1, dropped=tuple(f"table t{number}" for number in range(11)))
    assert measured(migration).endswith("table t7 and 3 more")
