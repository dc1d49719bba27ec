-- sleet_shard for a PostgreSQL server without the extension. Its integers are signed and do not wrap.
CREATE FUNCTION sleet_shard(id bigint, shards integer) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    half CONSTANT numeric := 9223372036854775808;
    full_turn CONSTANT numeric := 2 * half;
    x bigint := id # (id >> 30);
BEGIN
    x := (x * 13787848793156543929 + half) % full_turn - half;
    x := x # ((x >> 27) & 137438953471);
    x := ((x + full_turn) * 10723151780598845931 + half) % full_turn - half;
    x := x # ((x >> 31) & 8589934591);
    RETURN (x + full_turn) % full_turn % shards;
END $$;
