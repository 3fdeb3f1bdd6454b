"""Fill the slots of templates with random columns, constants and other templates."""
import re
from collections import defaultdict

from .syntax import Constant, Node, Reference, ids, joined
from .tables import COLUMNS
from .templates import EXPRESSIONS, STAMPS
from .values import POOLS

DIRECTIONS = ["ASC", "DESC", "ASC NULLS FIRST", "ASC NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"]
COLUMN_TYPES = {"id": "int4"} | {column.name: column.type for column in COLUMNS}


def lines_by_type(lines):
    """Drawing a line before one of its templates keeps the long lines from crowding out the others."""
    found = defaultdict(list)
    for line in lines:
        for type_ in dict.fromkeys(template.type for template in line):
            found[type_].append([template for template in line if template.type == type_])
    return found


LINES = lines_by_type(EXPRESSIONS)


class Expressions:
    """Makes those of one query. Two explicit collations would conflict, so it has only one."""

    def __init__(self, rng, collation, tameness):
        self.rng, self.collation, self.tameness = rng, collation, tameness

    def chance(self, probability):
        return self.rng.random() < probability

    def constant(self, pool):
        return Constant(POOLS[pool], POOLS[pool].draw(self.rng, self.chance(self.tameness)))

    def column(self, type_, sources):
        if type_ == "interval":
            stamp = self.rng.choice(STAMPS.split())
            return Node(["(", self.column(stamp, sources), " - ", self.column(stamp, sources), ")"], type_)
        columns = [column for column in COLUMNS if column.type == type_]
        tame = self.chance(self.tameness)
        column = self.rng.choice([column for column in columns if column.tame == tame] or columns)
        return Reference(self.rng.choice(sources), column.name, type_)

    def any(self, type_, sources, depth):
        if depth == 0 or type_ not in LINES:
            return self.column(type_, sources)
        return self.expression(self.rng.choice(self.rng.choice(LINES[type_])), sources, depth)

    def expression(self, template, sources, depth):
        return Node(["(", *self.fill(template, sources, depth), ")"], template.type)

    def fill(self, template, sources, depth, **given):
        """Returns the parts. The arguments are less than depth deep."""
        given["collation"] = f'"{self.collation}"'
        home = self.rng.choice(sources)  # so that a guard and what it guards name the same column
        parts = re.split(r"\{(.+?)\}", template.text)
        for i in range(1, len(parts), 2):
            slot = parts[i]
            if slot in given:
                parts[i] = given[slot]
            elif slot.startswith("="):
                parts[i] = self.constant(slot[1:])
            elif slot.startswith("."):
                parts[i] = Reference(home, slot[1:], COLUMN_TYPES[slot[1:]])
            elif i > 1 and slot in POOLS and self.tameness < 1 and self.chance(0.2):
                parts[i] = self.constant(slot)
            else:
                parts[i] = self.any(slot, sources, self.rng.randrange(depth))
        return parts

    def sort_keys(self, keys):
        return joined(", ", [Node([key, " ", self.rng.choice(DIRECTIONS)]) for key in keys])

    def aggregate(self, template, sources, depth, distinct=False, filtered=False):
        given = {"order": self.sort_keys(ids(sources)), "direction": self.rng.choice(DIRECTIONS)}
        given["distinct"] = "DISTINCT " if distinct else ""
        if distinct and (match := re.search(r"\{distinct\}\{(\w+)\}", template.text)):
            # Whether 1.0 or 1.00 is kept changes the digits of an average, and a column has only one scale.
            argument = self.any(match[1], sources, 0 if match[1] == "numeric" else depth - 1)
            given |= {match[1]: argument, "order": self.sort_keys([argument])}
        parts = self.fill(template, sources, depth, **given)
        return Node(parts + ([" FILTER (WHERE ", self.any("bool", sources, depth), ")"] if filtered else []))
