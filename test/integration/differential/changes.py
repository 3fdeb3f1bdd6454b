"""Random UPDATEs and DELETEs, which must change a foreign table as they change its local copy, or not at all."""
from session import LENIENT, REMOTE_DB

from .compare import ask
from .expressions import Expressions
from .syntax import Node, Source
from .tables import COLUMNS, FOREIGN, LOCAL, PLAIN
from .templates import SCALARS

ASSIGNABLE = [column for column in COLUMNS if column.type in SCALARS.split()]
REFUSALS = ("0A000 cannot update", "0A000 cannot delete")


def random_change(rng, collation):
    make, source = Expressions(rng, collation, rng.choice([0.6, 1, 1])), Source(PLAIN, "a")
    condition = Node([" WHERE ", make.any("bool", [source], rng.randint(1, 2)), f" AND id % 3 = {rng.randrange(3)}"])
    if rng.random() < 0.25:
        return Node(["DELETE FROM ", source.node(), condition])
    column = rng.choice(ASSIGNABLE)
    value = make.constant(column.type) if rng.random() < 0.25 else make.any(column.type, [source], rng.randrange(3))
    return Node(["UPDATE ", source.node(), f" SET {column.name} = ", value, condition])


class Changes:
    def __init__(self, db):
        self.db, self.made = db, 0
        db.remote("CREATE TABLE spare CLONE AS plain", **LENIENT)
        db.run(f"ALTER TABLE {LOCAL}.plain ALTER as_numeric TYPE numeric(12, 3)")  # as it is read back
        db.run(f"CREATE TABLE spare AS TABLE {LOCAL}.plain")

    def restore(self):
        self.db.remote(f"ALTER TABLE plain REPLACE PARTITION tuple() FROM {REMOTE_DB}.spare")
        self.db.run(f"TRUNCATE {LOCAL}.plain; INSERT INTO {LOCAL}.plain TABLE spare")

    def check(self, change):
        """A value may be refused because ClickHouse's type is narrower, and an error missed if AND passes it over."""
        sql = change.sql(FOREIGN, {}) + " RETURNING id"
        foreign = ask(self.db, sql)
        assert foreign.error_class in ("", "22", "23") or foreign.error.startswith(REFUSALS), f"{sql}\n{foreign}"
        local = foreign if foreign.error else ask(self.db, change.sql(LOCAL, {}) + " RETURNING id")
        if foreign.error or not local.error:
            assert sorted(local.rows) == sorted(foreign.rows), sql
            found, expected = (ask(self.db, f"SELECT * FROM {schema}.plain ORDER BY id") for schema in (FOREIGN, LOCAL))
            assert found == expected, sql
        self.made += bool(foreign.rows)
        if foreign.rows:
            self.restore()
