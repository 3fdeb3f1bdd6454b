"""Statements with subqueries, CTEs, set operations, windows and the other shapes that are sent only whole."""
import functools
import random

from .queries import JOINS, KEY_TYPES, RandomQuery, aggregation
from .syntax import Node, Query, Reference, group_by, ids, joined, select
from .templates import AGGREGATES, COMPARISONS, ELEMENTS, FRAMES, RANGES, WINDOWS

MATCHING_TYPES = "int4 int4 int8 numeric text text date float8 timestamptz bool".split()
SET_OPERATIONS = [f"{name}{all_}" for name in ("UNION", "INTERSECT", "EXCEPT") for all_ in ("", " ALL")]
GROUPINGS = [
    "ROLLUP (1, 2)",
    "CUBE (1, 2)",
    "GROUPING SETS (1, 2, ())",
    "1, ROLLUP (2)",
    "GROUPING SETS ((1, 2), 1, 1)",
]
SCALAR_AGGREGATES = [line for line in AGGREGATES if not line[0].type.endswith("[]")]
WINDOW_AGGREGATES = [line for line in AGGREGATES if "ORDER BY" not in line[0].text]


class RandomStatement(RandomQuery):
    """A plan is free to evaluate any of its expressions for any row, so all count as the conditions of a join."""

    def __init__(self, rng, collations):
        super().__init__(rng, collations, max_joins=1)
        self.tameness = rng.choice([0.5, 0.9, 0.9])

    def depth(self):
        return self.rng.choice([0, 0, 0, 1, 1, 2])

    def value(self, type_, sources):
        return self.any(type_, sources, self.depth())

    def operator(self):
        return f" {self.rng.choice(COMPARISONS.split())} "

    def aggregate_of(self, sources):
        template = self.rng.choice(self.rng.choice(SCALAR_AGGREGATES))
        return self.aggregate(template, sources, 1, self.chance(0.1), self.chance(0.1)), template.type

    def table(self, source, conditions=()):
        conditions = [*conditions, *([self.any("bool", [source], 1)] if self.chance(0.3) else [])]
        return Node([" FROM ", source.node(), *([" WHERE ", joined(" AND ", conditions)] if conditions else [])])

    def correlation(self, source, outer):
        def comparison(operator):
            type_ = self.rng.choice(MATCHING_TYPES)
            return joined(operator, [self.value(type_, [source]), outer(type_)])

        kinds = self.rng.choice([[], [], [" = "], [" = "], [" = ", " = "], [" = ", self.operator()], [self.operator()]])
        return [comparison(operator) for operator in kinds]

    def subquery(self, outer, is_scalar, depth):
        """Returns it and the type of its column."""
        source, type_ = self.new_source(), self.rng.choice(MATCHING_TYPES)
        conditions = self.correlation(source, outer)
        if depth > 0 and self.chance(0.2):
            conditions.append(self.subquery_test(lambda type_: self.value(type_, [source]), depth - 1))
        value, rows = self.value(type_, [source]), self.table(source, conditions)
        forms = ["plain", "distinct", "first", "aggregate", "having", "groups", "window"]
        form = self.rng.choices(forms, [1, 0, 3, 8, 1, 1, 0] if is_scalar else [8, 1, 2, 1, 1, 2, 1])[0]
        if form in ("aggregate", "having", "groups"):
            value, type_ = self.aggregate_of([source])
        order = self.sort_keys([self.value("int4", [source]), *ids([source])])
        clauses = {
            "first": [" ORDER BY ", order, " LIMIT 1" if is_scalar else " LIMIT 3", self.rng.choice(["", " OFFSET 1"])],
            "having": [" HAVING count(*) > ", self.constant("small")],
            "groups": [" GROUP BY ", self.column("int4", [source])],
        }
        if form == "window":
            value, type_ = Node(["rank() OVER (ORDER BY ", value, ")"]), "int8"
        head = "(SELECT DISTINCT " if form == "distinct" else "(SELECT "
        return Node([head, value, rows, *clauses.get(form, []), ")"], type_ if is_scalar else ""), type_

    def subquery_test(self, outer, depth=1):
        kind = self.rng.choice(["EXISTS", "NOT EXISTS", "IN", "NOT IN", "ANY", "ALL", "scalar", "scalar", "rows"])
        subquery, type_ = self.subquery(outer, kind == "scalar", depth)
        if kind.endswith("EXISTS"):
            return Node([f"{kind} ", subquery])
        if kind == "rows":
            source, types = self.new_source(), self.rng.choices(MATCHING_TYPES, k=2)
            rows = select([self.value(type_, [source]) for type_ in types], self.table(source))
            return Node(["(", joined(", ", map(outer, types)), self.rng.choice([") IN (", ") NOT IN ("]), rows, ")"])
        operator = f" {kind} " if kind.endswith("IN") else self.operator() + ("" if kind == "scalar" else f"{kind} ")
        return Node(["(", outer(type_), operator, subquery, ")"])

    def outer(self, type_):
        return self.value(type_, self.sources)

    def subquery_in_where(self):
        for _ in range(self.rng.choice([1, 1, 2])):
            test = self.subquery_test(self.outer)
            self.filters.append(Node(["(", test, " OR ", self.outer("bool"), ")"]) if self.chance(0.2) else test)
        return self.rng.choice([self.plain, self.plain, self.grouped])()

    def subquery_in_select(self):
        value = self.subquery_test(self.outer) if self.chance(0.5) else self.subquery(self.outer, True, 1)[0]
        return Query(select([*ids(self.sources), value], self.rows()), representatives=(len(self.sources),))

    def subquery_in_having(self):
        keys = {type_: self.column(type_, self.sources) for type_ in self.rng.sample(sorted(set(MATCHING_TYPES)), 3)}
        keys["int8"] = Node(["count(", *ids(self.sources[:1]), ")"])
        test = self.subquery_test(lambda type_: keys.get(type_) or self.constant(type_), 0)
        return aggregation(
            [keys[type_] for type_ in keys if type_ != "int8"], [keys["int8"]], self.rows(), " HAVING ", test
        )

    def summary(self):
        """Returns a query of the columns k and v, and their types."""
        source, key_type = self.new_source(), self.rng.choice(MATCHING_TYPES)
        value, type_ = self.aggregate_of([source]) if self.chance(0.7) else (self.value("numeric", [source]), "numeric")
        outputs = [Node([self.value(key_type, [source]), " AS k"]), Node([value, " AS v"])]
        return select(outputs, self.table(source), "" if value.type else group_by(1)), key_type, type_

    def subquery_in_from(self):
        summary, key_type, type_ = self.summary()
        self.tables += [f" {self.rng.choice(JOINS)} (", summary, ") s ON s.k = ", self.outer(key_type)]
        if self.chance(0.5):
            self.filters.append(Node(["s.v", self.operator(), self.outer(type_)]))
        first = len(self.sources)
        return Query(select([*ids(self.sources), "s.k", "s.v"], self.rows()), representatives=(first, first + 1))

    def lateral(self):
        subquery, _ = self.subquery(self.outer, self.chance(0.5), 0)
        head, tail = self.rng.choice(
            [(" CROSS JOIN", ""), (" LEFT JOIN", " ON true"), (" LEFT JOIN", " ON v IS NOT NULL")]
        )
        self.tables += [head, " LATERAL ", subquery, " s (v)", tail]
        return Query(select([*ids(self.sources), "s.v"], self.rows()), representatives=(len(self.sources),))

    def total(self):
        """Beside the groups of the same rows."""
        total = Node(["(SELECT ", self.aggregate_of(self.sources)[0], self.rows(), ")"])
        outputs = [self.key(0), Node(["count(*)"]), total]
        return Query(select(outputs, self.rows(), group_by(1), " HAVING count(*) > 1"), representatives=(0, 2))

    def cte(self):
        summary, key_type, _ = self.summary()
        uses = ["s x JOIN s y ON x.k = y.k", "s x LEFT JOIN s y ON x.v = y.v AND x.k < y.k", "s x, s y WHERE x.v > y.v"]
        uses.append("s x, s y WHERE x.k = y.k AND (x.v IS NULL OR (SELECT count(v) FROM s) > 2)")
        if self.chance(0.3):
            uses = [Node(["s x, LATERAL (SELECT x.v) y WHERE x.k", self.operator(), self.constant(key_type)])]
        return Query(
            Node(["WITH s AS (", summary, ") SELECT x.k, y.v FROM ", self.rng.choice(uses)]), representatives=(0, 1)
        )

    def whole_rows(self):
        """Any expression, over a subquery that has all the columns."""
        source = self.sources[0]
        rows = Node(["SELECT * FROM ", source.table])
        forms = [
            [rows, " ORDER BY id LIMIT 20"],
            [rows, " WHERE id % 3 = 0 UNION ALL ", rows, " WHERE id % 3 = 1"],
            ["SELECT DISTINCT ON (tame_int4) * FROM ", source.table, " ORDER BY tame_int4, id"],
            ["SELECT *, row_number() OVER (ORDER BY id) AS n FROM ", source.table],
        ]
        self.tables[0] = Node(["(", *self.rng.choice(forms), f") {source.alias}"])
        return self.rng.choice([self.plain, self.per_row, self.sorted, self.grouped])()

    def set_operation(self):
        types = self.rng.choices(KEY_TYPES if self.chance(0.5) else MATCHING_TYPES, k=self.rng.randint(1, 2))

        def operand():
            source = self.new_source()
            widened = [self.rng.choice([type_, "int8", "numeric"]) if type_ == "int4" else type_ for type_ in types]
            return select([self.value(type_, [source]) for type_ in widened], self.table(source))

        parts = [operand()]
        for _ in range(self.rng.choice([1, 1, 2])):
            parts += [f" {self.rng.choice(SET_OPERATIONS)} ", operand()]
        ordered = self.chance(0.3)
        if ordered:
            parts += [" ORDER BY ", self.sort_keys([str(i + 1) for i in range(len(types))]), self.limit()]
        return Query(Node(parts), ordered=ordered, representatives=tuple(range(len(types))))

    def window(self, template=None):
        template = template or self.rng.choice(self.rng.choice(self.rng.choice([WINDOWS, WINDOW_AGGREGATES])))
        is_aggregate = not any(template in line for line in WINDOWS)
        call = self.aggregate(template, self.sources, 1, filtered=is_aggregate and self.chance(0.2))
        partition = ["PARTITION BY ", self.key(0)] if self.chance(0.6) else []
        keys, frame = self.keys(1, 2), self.rng.choice(FRAMES)
        if is_aggregate and self.chance(0.2):
            type_, frame = self.rng.choice(RANGES)
            keys = [self.column(type_, self.sources)]
        elif "ROWS" in frame or not (is_aggregate or "rank" in template.text or "cume" in template.text):
            keys += ids(self.sources)
        over = [" OVER (", *partition, " ORDER BY ", self.sort_keys(keys), f" {frame})"]
        return Query(
            select([*ids(self.sources), Node([call, *over])], self.rows()), representatives=(len(self.sources),)
        )

    def window_over_groups(self):
        call, _ = self.aggregate_of(self.sources)
        windows = [Node(["rank() OVER (ORDER BY ", self.sort_keys([call]), ")"]), Node(["sum(count(*)) OVER ()"])]
        return aggregation(self.keys(1, 2), windows, self.rows())

    def distinct_on(self):
        key = self.key(self.depth())
        order = self.sort_keys(["1", *self.keys(0, 1), *ids(self.sources)])
        node = Node(
            ["SELECT DISTINCT ON (1) ", joined(", ", [key, *ids(self.sources)]), self.rows(), " ORDER BY ", order]
        )
        return Query(Node([node, self.limit()]), ordered=True)

    def grouping_sets(self):
        keys = [self.any(type_, self.sources, self.depth()) for type_ in self.rng.sample(sorted(set(KEY_TYPES)), 2)]
        outputs = [*keys, self.aggregate_of(self.sources)[0]]
        if not any(key.children() and not isinstance(key, Reference) for key in keys):
            outputs.append(Node(["GROUPING(", joined(", ", keys), ")"]))
        having = [" HAVING count(*) <> 1"] if self.chance(0.3) else []
        node = select(outputs, self.rows(), f" GROUP BY {self.rng.choice(GROUPINGS)}", *having)
        return Query(node, representatives=(0, 1, 2))

    def values(self):
        type_, other = self.rng.choices(MATCHING_TYPES, k=2)
        rows = [
            Node(["(", self.constant(type_), ", ", self.constant(other), ")"]) for _ in range(self.rng.randint(1, 4))
        ]
        self.tables += [
            f" {self.rng.choice(JOINS)} (VALUES ",
            joined(", ", rows),
            ") v (k, w) ON v.k = ",
            self.outer(type_),
        ]
        return Query(select([*ids(self.sources), "v.k", "v.w"], self.rows()))

    def unnest(self):
        type_ = self.rng.choice(ELEMENTS.split())
        array = self.column(f"{type_}[]", self.sources)
        if self.chance(0.25):
            return aggregation([Node(["unnest(", array, ")"])], [Node(["count(*)"])], self.rows())
        head, tail = self.rng.choice([(" CROSS JOIN ", ""), (" LEFT JOIN ", " ON true")])
        self.tables += [head, "unnest(", array, ") WITH ORDINALITY u (e, n)", tail]
        if self.chance(0.5):
            self.filters.append(Node(["u.e", self.operator(), self.outer(type_)]))
        return Query(
            select([*ids(self.sources), *self.rng.sample(["u.e", "u.n"], self.rng.randint(0, 2))], self.rows())
        )

    SHAPES = {
        subquery_in_where: 8,
        subquery_in_select: 5,
        subquery_in_having: 2,
        subquery_in_from: 3,
        lateral: 2,
        total: 1,
        cte: 1,
        whole_rows: 3,
        set_operation: 3,
        window: 5,
        window_over_groups: 1,
        distinct_on: 1,
        grouping_sets: 2,
        values: 1,
        unnest: 2,
    }

    def statement(self, shape=None, *arguments):
        shape = shape or self.rng.choices(list(self.SHAPES), self.SHAPES.values())[0]
        query = shape(self, *arguments)
        query.shape, query.join_conditions = shape.__name__, (query.node,)
        return query


def sweep_statements(collations):
    """Each window function and each shape, by choices that do not depend on the seed."""
    rng = random.Random(0)

    def make(shape, *arguments):
        return RandomStatement(rng, collations[:1]).statement(shape, *arguments)

    for template in (template for line in WINDOWS for template in line):
        yield functools.partial(make, RandomStatement.window, template)
    for shape in 20 * list(RandomStatement.SHAPES):
        yield functools.partial(make, shape)
