"""chc_fdw_create_remote_table makes a table that holds the foreign table's values."""
import pytest

COLUMNS = """id int NOT NULL, flag bool, small int2, big int8, r real, f float8, price numeric(9, 2),
             tens numeric(3, -1), name varchar(5), code char(3), raw bytea, day date, at timestamptz,
             local timestamp(3), clock time, span interval, u uuid, address inet, mood mood, doc jsonb, body json,
             spot point, tags text[], grid int[][], ragged row_of_ints[], visits visit[], must positive,
             renamed int OPTIONS (column_name 'Other `name`')"""
ROW = """1, true, 2, 3, 0.1, 0.1, 1.5, 9990, 'é', 'a', '\\x00', '1950-01-01', '2026-01-01 00:00:00.000001Z',
         '1800-01-01 00:00:00.001', '24:00', '-100:00:00.5', gen_random_uuid(), '10.0.0.0/8', 'it''s', '{"a": [1]}',
         ' [1] ', '(1,2)', '{a,NULL}', '{{1},{NULL}}', '{"{1,2}","{}"}', ARRAY[('2020-01-01', '{ok}')]::visit[], 4, 5"""
SPARSE = "id, spot, tags, grid, ragged, visits, must) VALUES (2, '(0,0)', '{}', '{}', '{}', '{}', 1"


def create(db, arguments=""):
    return db.value(f"SELECT chc_fdw_create_remote_table('t'{arguments})")


@pytest.mark.parametrize("user", ["default", "contrary"])
def test_a_migration_makes_both_sides(db, embedded, user):
    db.log_in_as(user, "secret" * (user != "default"))
    db.run(
        f"""BEGIN;
            CREATE TYPE mood AS ENUM ('ok', 'it''s'); CREATE TYPE visit AS (day date, moods mood[]);
            CREATE DOMAIN row_of_ints AS int[]; CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
            CREATE FOREIGN TABLE t ({COLUMNS}) SERVER ch; CREATE TABLE copy (LIKE t);
            SELECT chc_fdw_create_remote_table('t', 'MergeTree', 'id, day');
            INSERT INTO copy VALUES ({ROW}); INSERT INTO copy ({SPARSE}); INSERT INTO t TABLE copy;
            COMMIT"""
    )
    assert db.run("SELECT t::text FROM t ORDER BY id") == db.run("SELECT copy::text FROM copy ORDER BY id")
    types = db.remote("SELECT toTypeName(id), toTypeName(must), toTypeName(visits) FROM t LIMIT 1 FORMAT TSVRaw")
    visit = "Tuple(dayNullable(Date32),moodsArray(Nullable(Enum8('ok'=1,'it\\'s'=2))))"
    assert "".join(types.split()) == f"Int32Int32Array({visit})"


def test_arguments(db):
    db.run(
        """CREATE FOREIGN TABLE t (id int NOT NULL, at timestamptz NOT NULL, n numeric) SERVER ch
               OPTIONS (table_name 'Events');
           COMMENT ON FOREIGN TABLE t IS 'it''s'; COMMENT ON COLUMN t.id IS 'key'"""
    )
    assert 'column "n"' in db.error("SELECT chc_fdw_create_remote_table('t')").pgerror
    arguments = """, 'ReplacingMergeTree(at)', '(id)', partition_by => 'toYear(at)', ttl => 'at + INTERVAL 50 YEAR',
                   settings => 'index_granularity = 64', types => '{"n": "UInt64 CODEC(ZSTD)"}'"""
    create(db, arguments)
    assert (
        db.stored(
            "engine, trim(BOTH '()' FROM sorting_key), partition_key LIKE '%toYear%', comment",
            "system.tables WHERE name = 'Events'",
        )
        == "ReplacingMergeTree\tid\t1\tit's"
    )
    shown = db.remote("SHOW CREATE Events FORMAT TSVRaw")
    assert all(part in shown for part in ["COMMENT 'key'", "UInt64 CODEC(ZSTD", "granularity = 64", "TTL at"])
    assert db.error(f"SELECT chc_fdw_create_remote_table('t'{arguments})").pgcode == "42P07"
    assert create(db, f"{arguments}, if_not_exists => true").startswith("CREATE TABLE IF NOT EXISTS")


@pytest.mark.parametrize("arguments", ["", ", 'Memory'", ", NULL, ' '", ", order_by => 'tuple()'"])
def test_no_key(db, arguments):
    db.run("CREATE FOREIGN TABLE t (id int) SERVER ch")
    create(db, arguments)
    db.run("INSERT INTO t VALUES (NULL)")
    assert db.run("TABLE t") == [(None,)]


def test_refusals(db):
    db.run("CREATE FOREIGN TABLE t (id int) SERVER ch; CREATE TABLE plain ()")
    for arguments, sqlstate in {
        "'plain'": "42809",
        "NULL": "22004",
        "'t', types => '[]'": "22023",
        """'t', types => '{"ID": "Int8"}'""": "22023",
    }.items():
        assert db.error(f"SELECT chc_fdw_create_remote_table({arguments})").pgcode == sqlstate
    for grant, words in {
        "SELECT": "function",
        "GRANT EXECUTE ON FUNCTION chc_fdw_create_remote_table TO alice": "must be owner",
        "ALTER FOREIGN TABLE t OWNER TO alice": "foreign server",
    }.items():
        db.run(f"RESET ROLE; {grant}; SET ROLE alice")
        assert words in db.error("SELECT chc_fdw_create_remote_table('t')").pgerror
    assert db.remote("EXISTS t") == "0"
