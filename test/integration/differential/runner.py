"""Put queries to both schemas, and write up each failure so that it can be repeated by hand."""
import re
import textwrap
from collections import defaultdict

from .compare import ask, difference
from .syntax import Constant, literal, matching_rows, over_all_rows, select, value_per_row
from .tables import FOREIGN, LOCAL
from .values import ZONES

EXECUTIONS = 3
MAX_FAILURES = 15
REJECTIONS = "46, 48, 63, 153, 403"


class TooManyFailures(Exception):
    pass


def unguarded(node):
    """The expressions in a condition that some plan may evaluate for any row."""
    if node.type and node.sources():
        yield node
    if not node.sql(LOCAL, {}).startswith(("(CASE", "(coalesce")) or not node.type:
        for child in node.children():
            yield from unguarded(child)


class Runner:
    def __init__(self, db, rng, title):
        self.db, self.rng, self.title = db, rng, title
        self.failures, self.plans = [], []
        self.started = db.remote("SELECT now64(6)")
        self.sent_whole = defaultdict(list)  # for each shape, a boolean for each query checked
        db.run("SET plan_cache_mode = force_generic_plan")
        self.change_zone()

    def change_zone(self):
        self.zone = self.rng.choice(ZONES)
        self.db.run("SET timezone = %s", self.zone)

    def local(self, node, constants):
        return ask(self.db, node.sql(LOCAL, constants))

    def check_one_that_succeeds(self, make):
        """An error would agree with almost anything, and leave a template untested."""
        for _ in range(30):
            query = make()
            answer = self.local(query.node, {})
            if not answer.error:
                return self.check(query)
        self.fail(f"{query.node.sql(LOCAL, {})};\nthe generator made no query that succeeds: {answer}")

    def one_with_rows(self, make):
        """Random conditions often match nothing, which says little. This lets only a few of them through."""
        query = make()
        answer = self.local(query.node, {})
        return query if answer.rows or answer.error or self.rng.random() < 0.2 else self.one_with_rows(make)

    def check(self, query):
        self.change_zone()
        plan = self.plan(query.node.sql(FOREIGN, {}))
        is_whole = plan.startswith("Foreign Scan") and not re.search(r"^ *(Filter:|->|Planned Again)", plan, re.M)
        self.sent_whole[query.shape].append(is_whole)
        self.plans.append(plan)
        if report := self.judge(query, {}):
            self.fail(report + self.shrink(query, {}))

    def check_nothing_was_rejected(self):
        """The scan would have been planned again, and so have hidden the fault."""
        self.db.remote("SYSTEM FLUSH LOGS")
        rejected = self.db.remote(
            f"""SELECT query, exception FROM system.query_log WHERE exception_code IN ({REJECTIONS})
                AND event_time_microseconds > '{self.started}' AND position(query, 'toTypeName') LIMIT 3"""
        )
        if rejected:
            self.fail(rejected)

    def check_prepared(self, query):
        constants = dict.fromkeys(node for node in query.node.walk() if isinstance(node, Constant))
        chosen = [constant for constant in constants if self.rng.random() < 0.7]
        parameters = {constant: f"${i + 1}" for i, constant in enumerate(chosen)}
        prepare = {name: f"PREPARE {name} AS {query.node.sql(name, parameters)}" for name in (LOCAL, FOREIGN)}
        if any([ask(self.db, statement).error for statement in prepare.values()]):
            self.check(query)
        else:
            self.execute(query, chosen, f"{prepare[FOREIGN]};\n")
        self.db.run("DEALLOCATE ALL")

    def execute(self, query, parameters, history):
        for _ in range(EXECUTIONS):
            self.change_zone()
            values = {each: literal(each.pool.draw(self.rng, self.rng.random() < 0.6)) for each in parameters}
            arguments = f"({', '.join(values.values())})" if values else ""
            statements = {name: f"EXECUTE {name}{arguments}" for name in (LOCAL, FOREIGN)}
            if report := self.judge(query, values, statements):
                return self.fail(history + report + self.shrink(query, values))
            history += self.script(statements[FOREIGN])

    def script(self, statement):
        return f"SET timezone = '{self.zone}'; {statement};\n"

    def judge(self, query, constants, statements=None):
        """Returns a report, if the query fails."""
        sql = {name: query.node.sql(name, constants) for name in (LOCAL, FOREIGN)}
        statements = statements or sql
        local, foreign = ask(self.db, statements[LOCAL]), ask(self.db, statements[FOREIGN])
        if not local.error and foreign.error_class == "22" and self.succeeded_by_luck(query, constants):
            return None
        if bool(local.error) != bool(foreign.error):
            local = ask(self.db, sql[LOCAL])  # with the values in place, PostgreSQL too folds constants first
        problem = difference(query, sql[LOCAL], local, foreign)
        return problem and f"{self.script(statements[FOREIGN])}{self.remote_sql(statements[FOREIGN])}{problem}"

    def succeeded_by_luck(self, query, constants):
        """Whether PostgreSQL itself could have raised an error, had it chosen another plan."""
        if ask(self.db, re.sub(r" LIMIT [^ ]+", "", query.node.sql(LOCAL, constants))).error:
            return True
        parts = (part for condition in query.join_conditions for part in unguarded(condition))
        return any(self.local(select([part], over_all_rows(part)), constants).error for part in parts)

    def plan(self, statement):
        return "\n".join(line for (line,) in ask(self.db, f"EXPLAIN (VERBOSE, COSTS OFF) {statement}").rows)

    def remote_sql(self, statement):
        return "".join(f"{line}\n" for line in re.findall(r"Remote SQL: .*", self.plan(statement)))

    def shrink(self, query, constants):
        """The report on the shortest subexpression that fails by itself."""
        whole = query.node.sql(FOREIGN, constants)
        parts = [node for node in query.node.walk() if node.type and 0 < len(node.sources()) < 3]
        for part in sorted(parts, key=lambda node: len(node.sql(FOREIGN, constants))):
            for smaller in [value_per_row(part)] + ([matching_rows(part)] if part.type == "bool" else []):
                if smaller.node.sql(FOREIGN, constants) != whole and (report := self.judge(smaller, constants)):
                    return "\nsmallest failing part:\n" + textwrap.indent(report, "    ")
        return ""

    def fail(self, report):
        self.failures.append(f"---- {self.title}\n{report}")
        if len(self.failures) == MAX_FAILURES:
            raise TooManyFailures
