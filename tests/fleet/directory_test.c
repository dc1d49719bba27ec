/* The directory store against the contract of every store. */
#include <stdio.h>

#include "common/suites.h"
#include "support/cluster.h"

const sleet_storage_operations *const tested_storage = NULL;
const cluster_vocabulary cluster_words = {0};

/* Another port is another way to spell the path. */
const char *cluster_address(const int *ports, int count, const char *prefix_name)
{
    (void)count;
    static _Thread_local char path[256];
    snprintf(path, sizeof path, "%s/%s%s", cluster_directory, *ports ? "./" : "", prefix_name);
    return path;
}

int main(void)
{
    cluster_directory = test_directory();
    int failures = run_contract();
    return failures + run_shared_claims() != 0;
}
