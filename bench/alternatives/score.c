#include "alternatives.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

typedef struct {
    wide value;
    const bench_issue *issue;
} entry;

static bool is_decimal(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static wide value_of(const char *text)
{
    unsigned base = is_decimal(text) ? 10 : 16;
    wide value = 0;
    for (; *text; text++) {
        int letter = tolower((unsigned char)*text);
        if (isxdigit(letter))
            value = value * base + (unsigned)(isdigit(letter) ? letter - '0' : letter - 'a' + 10);
    }
    return value;
}

static int largest_first(const void *left, const void *right)
{
    wide a = ((const entry *)left)->value;
    wide b = ((const entry *)right)->value;
    return (a < b) - (a > b);
}

static void count_faults(const entry *sorted, size_t count, bench_score *score)
{
    int64_t earliest_larger_ns = INT64_MAX;
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const bench_issue *issue = sorted[i].issue;
        if (i > 0 && sorted[i].value == sorted[i - 1].value)
            score->duplicates++;
        else
            earliest_larger_ns = earliest_ns;
        score->not_numeric += !is_decimal(issue->text);
        score->misordered += earliest_larger_ns < issue->asked_ns - BENCH_ORDER_SLACK_NS;
        if (issue->answered_ns < earliest_ns)
            earliest_ns = issue->answered_ns;
    }
    for (wide largest = sorted[0].value; largest; largest >>= 1)
        score->bits++;
}

bool bench_score_issues(const bench_issue *issues, size_t count, double per_second,
                        bench_score *score)
{
    entry *entries = count ? calloc(count, sizeof *entries) : NULL;
    if (!entries)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){value_of(issues[i].text), &issues[i]};
    qsort(entries, count, sizeof *entries, largest_first);
    *score = (bench_score){0};
    count_faults(entries, count, score);
    free(entries);

    score->unique = score->duplicates == 0;
    score->numeric = score->not_numeric == 0;
    score->fits = score->bits <= 64;
    score->ordered = score->misordered == 0;
    score->fast = per_second > BENCH_RATE_NEEDED;
    return true;
}
