"""A scan or a write holds one block, however many rows there are."""
import pytest

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

COLUMNS = """number AS n, toString(number) AS s, toLowCardinality(toString(number % 999)) AS label,
             toDecimal64(number, 2) AS d, toFixedString('ab', 3) AS f"""


def peak_above_idle_kb(db, rows):
    db.view("t", "n bigint, s text, label text, d numeric, f char(3)", f"SELECT {COLUMNS} FROM numbers({rows})")
    reader = db.another()
    idle = reader.memory_kb("VmHWM")
    assert reader.run("SELECT count(n), count(s), count(label), count(d), count(f) FROM t") == [(rows,) * 5]
    return reader.memory_kb("VmHWM") - idle


def test_memory_is_flat(db):
    small, large = peak_above_idle_kb(db, 1_000_000), peak_above_idle_kb(db, 10_000_000)
    assert large < small + 4096 and large < 64 * 1024


def test_a_scan_that_runs_once_keeps_no_rows(db):
    db.view("t", "n bigint", "SELECT number AS n FROM numbers(300000)")
    db.run("SET work_mem = '64kB'; SET temp_file_limit = 0")
    query = "WITH c AS MATERIALIZED (SELECT 5 AS k) SELECT (SELECT count(*) FROM t WHERE n >= (SELECT k FROM c))"
    assert db.value(query) == 299995


def test_an_idle_connection_keeps_no_large_buffer(db):
    db.view("t", "s text", "SELECT repeat('x', 1000) || toString(number) AS s FROM numbers(60000)")
    assert db.value("SELECT count(s) FROM t") == 60000
    held = db.value("SELECT total_bytes FROM pg_backend_memory_contexts WHERE name = 'chc_fdw connection'")
    assert held < 8 * 1024 * 1024


def test_a_large_block_is_held_once(db):
    select = "SELECT repeat('x', 100) || toString(number) AS s FROM numbers(400000) SETTINGS max_block_size = 400000"
    db.view("t", "s text", select)
    idle = db.memory_kb("VmHWM")
    assert db.value("SELECT count(s) FROM t") == 400000
    assert db.memory_kb("VmHWM") - idle < 55 * 1024  # the block is 43 MB


@pytest.mark.parametrize("mode", ["deferred", "immediate"])
def test_memory_of_a_write_is_flat(db, mode):
    db.table("t", "n Int64, s LowCardinality(String), a Array(String)", engine="Null", options=f"write_mode '{mode}'")

    def peak(rows):
        writer = db.another()
        idle = writer.memory_kb("VmHWM")
        writer.run(f"INSERT INTO t SELECT n, n, ARRAY[n, n] FROM (SELECT generate_series(1, {rows}) AS n) numbers")
        return writer.memory_kb("VmHWM") - idle

    small, large = peak(300_000), peak(3_000_000)
    assert large < small + 4096 and large < 32 * 1024
