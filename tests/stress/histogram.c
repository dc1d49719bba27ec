#include "common/histogram.h"

#include <stdlib.h>

#include "support/support.h"

TEST(percentiles_match_a_sorted_list)
{
    enum { VALUES = 100000 };
    static int64_t values[VALUES];
    static histogram halves[2];
    uint64_t random = 1;
    for (size_t i = 0; i < VALUES; i++) {
        values[i] = (int64_t)(test_random(&random) >> (1 + i % 63));
        histogram_record(&halves[i % 2], values[i]);
    }
    histogram_add(&halves[0], &halves[1]);
    test_sort(values, VALUES);

    for (int64_t millionths = 100; millionths <= 1000000; millionths += 100) {
        int64_t exact = values[millionths / 10 - 1];
        int64_t found = histogram_percentile(&halves[0], millionths);
        assert_true(found >= exact && found - exact <= exact / 128);
    }
    assert_int_equal(histogram_percentile(&halves[0], 1000000), values[VALUES - 1]);
}

TEST(one_outlier_in_a_hundred_is_above_p99_only)
{
    static histogram latency;
    assert_int_equal(histogram_percentile(&latency, 500000), 0);
    for (int i = 0; i < 99; i++)
        histogram_record(&latency, 255);
    histogram_record(&latency, INT64_MAX);
    assert_int_equal(histogram_percentile(&latency, 990000), 255);
    assert_int_equal(histogram_percentile(&latency, 999000), INT64_MAX);
}

TEST(the_file_has_the_usual_rows)
{
    static histogram latency;
    for (int64_t value = 1; value <= 200; value++)
        histogram_record(&latency, value);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    histogram_write(&latency, out);
    fclose(out);

    assert_contains(text, "       Value     Percentile TotalCount 1/(1-Percentile)\n\n"
                          "       0.001 0.000000000000          1           1.00\n");
    assert_contains(text, "       0.100 0.500000000000        100           2.00\n");
    assert_contains(text, "       0.150 0.750000000000        150           4.00\n");
    assert_contains(text, "       0.200 1.000000000000        200\n#[Mean    =        0.10");
    assert_contains(text, "StdDeviation   =        0.058]\n"
                          "#[Max     =        0.200, Total count    =          200]\n");
    free(text);
}
