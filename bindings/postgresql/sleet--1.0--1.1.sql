\echo Use "ALTER EXTENSION sleet UPDATE" to load this file. \quit

CREATE FUNCTION next_id(key bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_next_id' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION next_id(bigint) IS 'a new ID, above all earlier ones for this key';

-- Restricted: the leader of a parallel query does not learn what its workers have minted.
CREATE FUNCTION last_id() RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_last_id' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION last_id() IS 'the ID that next_id last returned in this session';

-- These follow the database's layout, so they are stable.
CREATE FUNCTION layout() RETURNS text
    AS 'MODULE_PATHNAME', 'pg_sleet_layout' LANGUAGE C STABLE PARALLEL SAFE;
CREATE FUNCTION id_datacenter(id bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_datacenter' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_machine(id bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_machine' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_sequence(id bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_sequence' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION layout() IS 'the layout of this database''s newest IDs, as options';
COMMENT ON FUNCTION id_datacenter(bigint) IS 'the datacenter field of an ID';
COMMENT ON FUNCTION id_machine(bigint) IS 'the machine field of an ID';
COMMENT ON FUNCTION id_sequence(bigint) IS 'the sequence field of an ID';

-- These take the layout, so they are immutable, and may serve in an index or a generated column.
CREATE FUNCTION id_time(id bigint, layout text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_sleet_id_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_datacenter(id bigint, layout text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_datacenter' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_machine(id bigint, layout text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_machine' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_sequence(id bigint, layout text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_sleet_id_sequence' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION id_range("from" timestamptz, "to" timestamptz, layout text) RETURNS int8range
    AS 'MODULE_PATHNAME', 'pg_sleet_id_range' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- next_id fills this table. CREATE EXTENSION leaves it empty, so a restored database has the dump's
-- rows and no others. It has no key, so that restoring data twice is no error.
CREATE TABLE layouts (
    since timestamptz NOT NULL,
    layout text NOT NULL CHECK (id_sequence(0::bigint, layout) = 0) -- a wrong one raises its cause
);
COMMENT ON TABLE layouts IS 'the layouts of this database''s IDs: one, and one for each migration';
ALTER TABLE layouts REPLICA IDENTITY FULL;
SELECT pg_catalog.pg_extension_config_dump('layouts', '');
GRANT SELECT ON layouts TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON layouts TO pg_database_owner;

CREATE FUNCTION layouts_changed() RETURNS trigger
    AS 'MODULE_PATHNAME', 'pg_sleet_layouts_changed' LANGUAGE C;
REVOKE ALL ON FUNCTION layouts_changed() FROM PUBLIC;
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON layouts
    FOR EACH ROW EXECUTE FUNCTION layouts_changed();
ALTER TABLE layouts ENABLE ALWAYS TRIGGER changed;

-- A database that has used next_id under 1.0 may be dumped before it mints again.
INSERT INTO layouts SELECT '-infinity', layout()
WHERE EXISTS (SELECT FROM pg_catalog.pg_settings WHERE name = 'sleet.options')
  AND EXISTS (SELECT FROM pg_catalog.pg_depend
              WHERE refclassid = 'pg_catalog.pg_proc'::regclass::oid
                AND refobjid = 'next_id()'::regprocedure::oid);
