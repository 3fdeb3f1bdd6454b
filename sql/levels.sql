-- chc_fdw_shred and chc_fdw_assemble.
\i sql/setup.psql

-- The two records of figure 2 of the Dremel paper give the levels of its figure 3.
CREATE TYPE links AS ("Backward" bigint[], "Forward" bigint[]);
CREATE TYPE language AS ("Code" text, "Country" text);
CREATE TYPE doc_name AS ("Language" language[], "Url" text);
CREATE TYPE document AS ("DocId" bigint, "Links" links, "Name" doc_name[]);
\set document 'Tuple(DocId Int64, Links Nullable(Tuple(Backward Array(Int64), Forward Array(Int64))), Name Array(Tuple(Language Array(Tuple(Code String, Country Nullable(String))), Url Nullable(String))))'
CREATE TABLE documents (r int, d document);
INSERT INTO documents VALUES
    (1, ROW(10, ROW('{}', '{20,40,60}'), ARRAY[
        (ARRAY[('en-us', 'us'), ('en', NULL)]::language[], 'http://A'), ('{}', 'http://B'),
        (ARRAY[('en-gb', 'gb')]::language[], NULL)]::doc_name[])),
    (2, ROW(20, ROW('{10,30}', '{80}'), ARRAY[('{}', 'http://C')]::doc_name[]));
SELECT path, value, repetition AS r, definition AS d
FROM documents, chc_fdw_shred(d, :'document') WITH ORDINALITY ORDER BY path COLLATE "C", documents.r, ordinality;

SELECT r, chc_fdw_assemble(NULL::document, :'document', array_agg(level)) = d AS same
FROM documents, chc_fdw_shred(d, :'document') level GROUP BY r, d ORDER BY r;

-- Its figure 5: records from two of the leaves.
SELECT jsonb_strip_nulls(to_jsonb(chc_fdw_assemble(NULL::document, :'document', array_agg(level))))
FROM documents, chc_fdw_shred(d, :'document') level WHERE path IN ('DocId', 'Name.Language.Country')
GROUP BY r ORDER BY r;

-- jsonb has the same levels.
SELECT ARRAY(SELECT chc_fdw_shred(to_jsonb(d), :'document')) = ARRAY(SELECT chc_fdw_shred(d, :'document')) AS same
FROM documents;

SELECT * FROM chc_fdw_shred('{{1,NULL},{3,4}}'::int[], ' Array( Array(Nullable(Int32)) ) ');
SELECT * FROM chc_fdw_shred('{"1": [true, "NaN"], "2": [false, 0.5]}'::jsonb, 'Map(Int8, Tuple(Bool, Float64))');
SELECT * FROM chc_fdw_shred('{"a.b": ["x", {"k": 1}, null]}'::jsonb, 'Tuple(`a.b` Array(Dynamic))');
SELECT * FROM chc_fdw_shred(point(1, 2), 'Point');
SELECT * FROM chc_fdw_shred(7, 'Int32');
SELECT * FROM chc_fdw_shred(NULL::links, 'Nullable(Tuple(Backward Array(Int64), Forward Array(Int64)))');

-- Values that do not have the type's structure.
SELECT chc_fdw_shred('{1,NULL}'::int[], 'Array(Int32)');
SELECT chc_fdw_shred(ROW(NULL, '{}')::links, 'Tuple(Backward Array(Int64), Forward Array(Int64))');
SELECT chc_fdw_shred(ROW('{}', '{}')::links, 'Tuple(Backward Array(Int64), Forward Array(Int64), Up Int8)');
SELECT chc_fdw_shred('{{1}}'::int[], 'Array(Int32)');
SELECT chc_fdw_shred('[0:0]={1}'::int[], 'Array(Int32)');
SELECT chc_fdw_shred('{"a": 1}'::jsonb, 'Tuple(a Int8, b Int8)');
SELECT chc_fdw_shred('{"a": 1, "b": 2}'::jsonb, 'Tuple(a Int8)');
SELECT chc_fdw_shred('{"a": 1}'::jsonb, 'Array(Int8)');
SELECT chc_fdw_shred('[1]'::jsonb, 'Array(String)');
SELECT chc_fdw_shred('[[1]]'::jsonb, 'Array(Int8)');
SELECT chc_fdw_shred('{"one": 1}'::jsonb, 'Map(Int8, Int8)');
SELECT chc_fdw_shred(ROW(1, 2), 'Tuple(Int8, Int8)');
SELECT chc_fdw_shred(1, 'Array(Int32');
SELECT chc_fdw_shred(1, 'int32');
SELECT chc_fdw_shred(1, NULL);
SELECT chc_fdw_shred('[]'::jsonb, repeat('Array(', 100) || 'Int8' || repeat(')', 100));

-- Levels that are not those of a value.
CREATE FUNCTION build(VARIADIC levels text[]) RETURNS language[] LANGUAGE sql
RETURN chc_fdw_assemble(NULL::language[], 'Array(Tuple(Code String, Country Nullable(String)))', levels::chc_fdw_level[]);
\set SHOW_CONTEXT never
SELECT build('(Country,0,2,us)', '(Code,0,1,en)', '(Country,1,1,)', '(Code,1,1,fr)');
SELECT build('(Country,0,2,us)', '(Code,0,1,en)', '(Code,1,1,fr)');
SELECT build('(Code,0,1,en)', '(Country,0,0,)');
SELECT build('(Code,0,1,en)', '(Code,0,1,fr)');
SELECT build('(Code,1,1,en)');
SELECT build('(Code,0,0,)', '(Code,1,1,fr)');
SELECT build('(Code,0,1,en)', '(Code,1,0,)');
SELECT build('(Code,0,2,en)');
SELECT build('(Code,-1,1,en)');
SELECT build('(Code,0,1,)');
SELECT build('(Code,,1,en)');
SELECT build('(Town,0,1,en)');
SELECT build(VARIADIC '{}');
SELECT build(VARIADIC NULL);
SELECT chc_fdw_assemble(NULL::int[], 'Array(Array(Int8))', ARRAY[('', 0, 2, '1'), ('', 1, 1, NULL)]::chc_fdw_level[]);
SELECT chc_fdw_assemble(NULL::cstring[], 'Array(Nothing)', ARRAY[('', 0, 1, 'text')]::chc_fdw_level[]);
SELECT chc_fdw_assemble(NULL::point, 'Point', ARRAY[('1', 0, 0, '1')]::chc_fdw_level[]);
