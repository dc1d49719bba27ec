/* One case of each verdict, for tooling.sh to count. */
#include "support/support.h"

static void passes(void **state)
{
    assert_null(*state);
}

static void fails(void **state)
{
    assert_non_null(*state);
}

static void skips(void **state)
{
    (void)state;
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes),
        cmocka_unit_test(fails),
        cmocka_unit_test(skips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
