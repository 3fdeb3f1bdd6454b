"""Generated SQL as a tree, so that it can be spelled for either schema, with parameters, or taken apart."""
from dataclasses import dataclass

from .tables import LOCAL, Table


@dataclass(eq=False)
class Node:
    parts: list  # of strings, tables and nodes
    type: str = ""  # only of an expression that has a value for each row

    def children(self):
        return [part for part in self.parts if isinstance(part, Node)]

    def walk(self):
        yield self
        for child in self.children():
            yield from child.walk()

    def sql(self, schema, constants):
        """constants maps some constants to what replaces them."""

        def spell(part):
            if isinstance(part, Table):
                return f"{LOCAL if schema == LOCAL else part.schema}.{part.name}"
            return part if isinstance(part, str) else part.sql(schema, constants)

        return "".join(map(spell, self.parts))

    def sources(self):
        return list(dict.fromkeys(node.source for node in self.walk() if isinstance(node, Reference)))


@dataclass(frozen=True)
class Source:
    table: Table
    alias: str

    def node(self):
        return Node([self.table, f" {self.alias}"])


class Reference(Node):
    def __init__(self, source, column, type_):
        super().__init__([f"{source.alias}.{column}"], type_)
        self.source = source


class Constant(Node):
    def __init__(self, pool, value):
        super().__init__([], pool.type)
        self.pool, self.value = pool, value

    def sql(self, schema, constants):
        return f"{constants.get(self) or literal(self.value)}::{self.type}"


def literal(value):
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


def joined(separator, items):
    return Node([part for item in items for part in (separator, item)][1:])


def ids(sources):
    return [Reference(source, "id", "int4") for source in sources]


@dataclass
class Query:
    node: Node
    ordered: bool = False  # totally
    # The positions of columns in which any one of several equal values may stand for them all, such as 0 for -0.
    representatives: tuple = ()
    # The conditions of a join, of which the plan decides which are evaluated for which rows.
    join_conditions: tuple = ()
    shape: str = ""


def select(outputs, *clauses):
    return Node(["SELECT ", joined(", ", outputs), *clauses])


def over_all_rows(expression):
    return Node([" FROM ", joined(" CROSS JOIN ", [source.node() for source in expression.sources()])])


def group_by(count):
    return " GROUP BY " + ", ".join(str(i + 1) for i in range(count)) if count else ""


def value_per_row(expression):
    """A plain select list would be computed locally, but a grouping key is sent."""
    outputs = [*ids(expression.sources()), expression]
    return Query(select(outputs, over_all_rows(expression), group_by(len(outputs))))


def matching_rows(condition):
    return Query(select(ids(condition.sources()), over_all_rows(condition), " WHERE ", condition))
