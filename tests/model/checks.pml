/* What must hold. Spin names an assertion by its text, so each has a variable of its own.
 * With ONLY_UNIQUENESS, a broken variant has to go all the way to a duplicate. */

bit returned[(TICKS + 1) * RANGE];
hidden byte unique, fenced, ordered, rising, never_displaced, each;

#ifdef ONLY_UNIQUENESS
#define CHECK(name, condition) skip
#else
#define CHECK(name, condition) name = (condition); assert(name)
#endif

/* Generator `own` returns the IDs from `first` to `final`, which must exceed `bound`. */
inline check_return(own, first, final, bound) {
    each = first;
    do
    :: each <= final ->
        unique = !returned[each];
        assert(unique);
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
    /* No fault: finding it shows that the model has a holder that wakes and mints. */
    CHECK(never_displaced, holder == own || holder == NOBODY);
#endif
}
