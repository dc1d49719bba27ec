/* What must hold of the IDs that a call returns. */

bit returned[(TICKS + 1) * RANGE];
hidden byte unique, fenced, ordered, rising, never_displaced, never_shares_spare, each;

/* Generator `own` returns the IDs from `first` to `final`, which must exceed `bound`. */
inline check_return(own, first, final, bound) {
    each = first;
    do
    :: each <= final ->
        REQUIRE(unique, !returned[each]);
        returned[each] = true;
        each++
    :: else -> break
    od;
    CHECK(fenced, TICK_OF(final) <= durable_mark);
    CHECK(ordered, first > bound);
#if STRICT
    generators[own].highest_returned = LARGER(generators[own].highest_returned, final);
#endif
#ifdef SEEK_DISPLACED
    CHECK(never_displaced, holder == own || holder == NOBODY);
#endif
}
