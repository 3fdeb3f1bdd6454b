-- The ClickHouse side of the soak.
CREATE DATABASE soak;

CREATE TABLE soak.facts ENGINE = MergeTree ORDER BY id AS
SELECT toInt32(number) AS id, toLowCardinality(toString(number % 17)) AS label, toDecimal64(number / 8, 3) AS price,
       CAST(arrayMap(i -> (i, toString(i)), range(number % 4)), 'Array(Tuple(n Int32, s String))') AS items,
       map('k', toInt32(number % 5)) AS properties
FROM numbers(5000);

CREATE VIEW soak.endless AS SELECT number AS n FROM system.numbers WHERE NOT sleep(0.02) SETTINGS max_block_size = 100;

-- Merged parts go at once, or each restart would load them all, and the end would take minutes to delete them.
CREATE TABLE soak.writes (attempt Int64, n Int32, words Array(String)) ENGINE = MergeTree ORDER BY attempt
SETTINGS old_parts_lifetime = 1, merge_tree_clear_old_parts_interval_seconds = 1, cleanup_delay_period = 1,
         max_cleanup_delay_period = 1, cleanup_delay_period_random_add = 0;
