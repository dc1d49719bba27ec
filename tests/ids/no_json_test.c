/* The reader as it is built without yajl. */
#include <sys/mman.h>
#include <unistd.h>

#include "input/reader.h"
#include "support/support.h"

static bool add_id(int64_t id, __attribute__((unused)) uint64_t line, void *sum)
{
    *(int64_t *)sum += id;
    return true;
}

/* The sum of the file's IDs, or -1. Even --skip-bad must not take JSON for a file with no IDs. */
static int64_t sum_of(const char *text, char message[512])
{
    int file = memfd_create("file", 0), messages = memfd_create("messages", 0);
    int saved = dup(STDERR_FILENO);
    assert_int_equal(pwrite(file, text, strlen(text), 0), strlen(text));
    dup2(file, STDIN_FILENO);
    dup2(messages, STDERR_FILENO);
    int64_t sum = 0;
    bool is_read = input_read("-", &(input_settings){.highest = INT64_MAX, .skip_bad = true},
                              &(input_sink){.visit = add_id, .context = &sum});
    dup2(saved, STDERR_FILENO);
    assert_true(pread(messages, memset(message, 0, 512), 511, 0) >= 0);
    return is_read ? sum : -1;
}

TEST(json_is_refused_by_name_and_tables_are_read)
{
    char message[512];
    assert_int_equal(sum_of("n,id\n1,20\n2,22\n", message), 42);
    assert_int_equal(sum_of("\n{\"id\":1}\n", message), -1);
    assert_contains(message, "line 2: this is JSON, and this sleet was built without yajl");
    assert_int_equal(sum_of("[\n1,\n2\n]\n", message), -1);
    assert_contains(message, "yajl");
}
