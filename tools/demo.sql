-- Connect to ClickHouse, and import its database "demo".
CREATE EXTENSION chc_fdw;
CREATE SERVER ch FOREIGN DATA WRAPPER chc_fdw OPTIONS (host '127.0.0.1', port :'port');
CREATE USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (user 'app', password 'secret');
IMPORT FOREIGN SCHEMA demo FROM SERVER ch INTO public;
\d trips
\timing on
SELECT * FROM trips ORDER BY id LIMIT 5;
-- ClickHouse filters, groups and sorts, and gives PostgreSQL's answer.
SELECT city, count(*), sum(fare) FROM trips WHERE fare > 10 GROUP BY city ORDER BY 2 DESC LIMIT 3;
-- Join a million ClickHouse rows to a PostgreSQL table.
CREATE TABLE cities (city text, country text);
INSERT INTO cities VALUES ('Berlin', 'Germany'), ('Lisbon', 'Portugal'), ('Montréal', 'Canada'), ('Osaka', 'Japan');
SELECT country, count(*) AS trips, sum(fare) AS fares, round(avg(rating), 2) AS rating
FROM trips JOIN cities USING (city) GROUP BY country ORDER BY country;
-- A Nested column is an array of a composite type.
SELECT stop.place, sum(stop.minutes) AS minutes FROM trips, unnest(stops) stop GROUP BY 1 ORDER BY 1;
-- Only the columns and fields that a query uses are fetched.
EXPLAIN (VERBOSE, COSTS OFF) SELECT city, stops[1].place FROM trips;
