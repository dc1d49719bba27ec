/* What the models have in common. See docs/internals/verification.md.
 *
 * Nothing is assumed of time or of the scheduler: a process may stop, for a while or for good,
 * between any two steps. A step touches shared memory at most once, apart from the checks' own
 * variables, unless a comment says why more make no difference. Dead variables are cleared, so that
 * they do not multiply the states.
 *
 * Each WITHOUT_ macro is 0 unless scripts/model.sh sets it. It takes out one rule, and must lead to
 * a violation. Each SEEK_ macro forbids something harmless, to show that the search gets there. */

#define LARGER(a, b) ((a) > (b) -> (a) : (b))
#define SMALLER(a, b) ((a) < (b) -> (a) : (b))
#define NOBODY 255

/* Spin names an assertion by its text, so each has a variable of its own. */
#define REQUIRE(name, condition) name = (condition); assert(name)

/* With ONLY_UNIQUENESS, a broken variant has to go all the way to a duplicate. */
#ifdef ONLY_UNIQUENESS
#define CHECK(name, condition) skip
#else
#define CHECK(name, condition) REQUIRE(name, condition)
#endif

inline choose(variable, lowest, highest) {
    variable = lowest;
    do
    :: variable < highest -> variable++
    :: break
    od
}
