"""Statements in which each table is foreign, local or partitioned between the two, at random."""
from dataclasses import replace

from .queries import JOINS, RandomQuery, aggregation
from .statements import RandomStatement
from .syntax import Node, Source
from .tables import FOREIGN, LOCAL, PARTITIONED

NUMBERS = "int2 int4 int8 numeric".split()


class Placed:
    def new_source(self):
        source = super().new_source()
        (schema,) = self.rng.choices([FOREIGN, LOCAL, PARTITIONED], [5, 4, 1])
        return Source(replace(source.table, schema=schema), source.alias)


class MixedStatement(Placed, RandomStatement):
    pass


class MixedQuery(Placed, RandomQuery):
    def __init__(self, rng, collations):
        super().__init__(rng, collations, max_joins=0)
        self.tameness = rng.choice([0.3, 0.9])
        for _ in range(rng.choice([0, 1, 1, 1, 2])):
            (self.join if self.chance(0.8) else self.semi_join)(rng.choice(JOINS))
        self.join_conditions += self.filters

    def semi_join(self, _):
        super().semi_join(self.rng.choice(["EXISTS", "NOT EXISTS", "IN"]))

    def depth(self):
        return self.rng.choice([0, 0, 1, 1, 2])

    def of_one_table(self, type_):
        return self.any(type_, [self.rng.choice(self.sources)], self.depth())

    def measure(self):
        """One that can be computed in two steps."""
        name = self.rng.choice("count count sum sum avg min max".split())
        type_ = self.rng.choice(NUMBERS + (["text", "date", "float8"] if name not in ("sum", "avg") else []))
        value = self.of_one_table(type_)
        if self.chance(0.15):
            value = Node(
                ["CASE WHEN ", self.of_one_table("bool"), " THEN ", value, " ELSE ", self.constant(type_), " END"]
            )
        call = ["count(*)"] if name == "count" and self.chance(0.5) else [f"{name}(", value, ")"]
        return Node(call + ([" FILTER (WHERE ", self.of_one_table("bool"), ")"] if self.chance(0.15) else []))

    def query(self):
        if self.chance(0.5):
            return super().query()
        query = aggregation(self.keys(0, 2), [self.measure() for _ in range(self.rng.randint(1, 3))], self.rows())
        query.join_conditions = tuple(self.join_conditions)
        return query
