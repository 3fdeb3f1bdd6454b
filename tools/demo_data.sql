-- ClickHouse SQL: a million made-up bicycle trips.
CREATE DATABASE demo;

CREATE TABLE demo.trips (
    id UInt32,
    started DateTime('UTC'),
    city LowCardinality(String),
    bike Enum8('classic' = 1, 'electric' = 2),
    minutes UInt16,
    fare Decimal(6, 2),
    rating Nullable(UInt8),
    stops Nested(place String, minutes UInt8)
) ENGINE = MergeTree ORDER BY id;

INSERT INTO demo.trips
SELECT number + 1,
       toDateTime('2026-01-01 00:00:00', 'UTC') + number * 31,
       ['Berlin', 'Lisbon', 'Montréal', 'Osaka', 'Berlin'][cityHash64(number, 1) % 5 + 1],
       if(cityHash64(number, 2) % 3 = 0, 'electric', 'classic') AS bike,
       3 + cityHash64(number, 3) % 40 AS minutes,
       toDecimal32(100 + minutes * if(bike = 'electric', 25, 12), 2) / 100,
       nullIf(cityHash64(number, 4) % 6, 0),
       arraySlice(['bakery', 'park', 'station'], 1 + cityHash64(number, 5) % 3, cityHash64(number, 6) % 3) AS places,
       arrayMap(place -> 1 + cityHash64(number, place) % 3, places)
FROM numbers(1000000);
