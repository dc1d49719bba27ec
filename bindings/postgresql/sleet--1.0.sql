\echo Use "CREATE EXTENSION sleet" to load this file. \quit

GRANT USAGE ON SCHEMA @extschema@ TO PUBLIC;

-- Parallel safe, unlike nextval: a parallel worker mints from the shared lanes as any backend does.
CREATE FUNCTION next_id() RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_next_id' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION next_id IS 'a new ID';

-- Stable, not immutable: these two follow the layout in sleet.options.
CREATE FUNCTION id_time(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_sleet_id_time' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION id_time IS 'the start of the tick in which an ID was minted';

CREATE FUNCTION id_range("from" timestamptz, "to" timestamptz) RETURNS int8range
    AS 'MODULE_PATHNAME', 'pg_sleet_id_range' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION id_range IS 'the IDs with from <= id_time(id) < to';

CREATE FUNCTION shard(id bigint, n integer) RETURNS integer
    AS 'MODULE_PATHNAME', 'pg_sleet_shard' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION shard IS 'a number from 0 to n - 1, even at any rate of minting';

CREATE FUNCTION metrics() RETURNS text
    AS 'MODULE_PATHNAME', 'pg_sleet_metrics' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION metrics IS 'the statistics of the whole cluster, in Prometheus text format';
REVOKE ALL ON FUNCTION metrics FROM PUBLIC;
GRANT EXECUTE ON FUNCTION metrics TO pg_monitor;
