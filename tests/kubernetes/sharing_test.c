/* Shared claims and their members, on a real API server. */
#include "apiserver.h"
#include "fleet/common/suites.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    cluster_start(1);
    int failures = run_shared_claims();
    return cluster_stop(failures + run_members());
}
