-- Snowflake's functions where DuckDB's differ. A time or timestamp is a struct that holds nanoseconds since the year 1,
-- because no type of DuckDB's has both that range and that precision. A lambda evaluates an argument once.

CREATE MACRO sf_iff(test, yes, no) AS CASE WHEN test THEN yes ELSE no END;
CREATE MACRO sf_least(a, b) AS list_sort([a, b], 'ASC', 'NULLS FIRST')[1];
CREATE MACRO sf_greatest(a, b) AS list_sort([a, b], 'DESC', 'NULLS FIRST')[1];
CREATE MACRO sf_bitand(a, b) AS a::HUGEINT & b::HUGEINT;
CREATE MACRO sf_sha2(message) AS sha256(message);
CREATE MACRO sf_try_to_double(spelt) AS TRY_CAST(spelt AS DOUBLE);
CREATE MACRO sf_hex_encode(x) AS hex(x), (x, upper_case) AS CASE upper_case WHEN 0 THEN lower(hex(x)) ELSE hex(x) END;
CREATE MACRO sf_parse_json(spelt) AS spelt::JSON;
CREATE MACRO sf_to_json(document) AS json(document)::VARCHAR;
-- DuckDB can interrupt between two sleeps, but not during one.
CREATE MACRO "sf_system$wait"(seconds) AS (
    WITH RECURSIVE naps(n) AS (
        SELECT 0 UNION ALL SELECT n + 1 FROM naps WHERE n < seconds * 20 AND sleep_ms(50 + n * 0) IS NULL
    )
    SELECT 'waited ' || max(n) // 20 || ' seconds' FROM naps
);

CREATE MACRO stamp_of(nanos) AS [
    strftime(TIMESTAMP '0001-01-01' + to_seconds((n // 1000000000)::BIGINT), '%Y-%m-%d %H:%M:%S.')
    || lpad((n % 1000000000)::VARCHAR, 9, '0')
    FOR n IN [nanos]
][1];

-- The wall clock's YYYY-MM-DD HH24:MI:SS.FF9. Zoned values may have any offset, so here all have -08:00.
CREATE MACRO stamp
    (x STRUCT(ntz HUGEINT)) AS stamp_of(x.ntz),
    (x STRUCT(utc HUGEINT)) AS stamp_of(x.utc),
    (x STRUCT(tz HUGEINT)) AS stamp_of(x.tz - 28800000000000),
    (x STRUCT(clock HUGEINT)) AS stamp_of(x.clock),
    (x DATE) AS strftime(x, '%Y-%m-%d 00:00:00.000000000');

CREATE MACRO in_utc(x STRUCT(tz HUGEINT)) AS [CASE WHEN n IS NOT NULL THEN {'utc': n} END FOR n IN [x.tz]][1];
CREATE MACRO epoch_second
    (x STRUCT(ntz HUGEINT)) AS x.ntz // 1000000000 - 62135596800,
    (x STRUCT(tz HUGEINT)) AS x.tz // 1000000000 - 62135596800,
    (x DATE) AS epoch(x)::HUGEINT;
CREATE MACRO plus_nanos
    (x STRUCT(ntz HUGEINT), nanos HUGEINT) AS [CASE WHEN n IS NOT NULL THEN {'ntz': n} END FOR n IN [x.ntz + nanos]][1],
    (x STRUCT(tz HUGEINT), nanos HUGEINT) AS [CASE WHEN n IS NOT NULL THEN {'tz': n} END FOR n IN [x.tz + nanos]][1];

-- A float keeps ten digits, as in the documentation's examples.
CREATE MACRO sf_to_varchar(x) AS [
    CASE WHEN typeof(v) = 'DOUBLE' THEN printf('%.10g', v::VARCHAR::DOUBLE) ELSE v::VARCHAR END FOR v IN [x]
][1];
