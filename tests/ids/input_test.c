/* Files as people save them: which IDs come out, from which lines, and what is said of the rest. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <uchar.h>
#include <unistd.h>

#include "input/input.h"
#include "support/support.h"

#define A "890399407000784896"
#define B "1785223470585921538"
#define MARK "\xef\xbb\xbf"

typedef struct {
    char ids[256]; /* "ID@line ", and "failed" last if it did */
    char messages[2048];
} outcome;

typedef struct {
    const char *file;
    const char *ids;
    const char *message; /* part of standard error; NULL if that must be empty */
    const char *column;
    sleet_form form;
    bool skip_bad;
    const char *match;
} example;

static void needs_yajl(void)
{
    if (LACKS_YAJL)
        skip();
}

static bool note_id(int64_t id, uint64_t line, void *ids)
{
    return fprintf(ids, "%" PRId64 "@%" PRIu64 " ", id, line) > 0;
}

static outcome read_file(const void *bytes, size_t size, const example *how)
{
    int file = memfd_create("file", 0), messages = memfd_create("messages", 0);
    assert_int_equal(pwrite(file, bytes, size, 0), size);
    assert_int_equal(dup2(file, STDIN_FILENO), STDIN_FILENO);
    regex_t match;
    assert_int_equal(regcomp(&match, how->match ? how->match : "", REG_EXTENDED), 0);
    input_settings settings = {
        .form = how->form,
        .lowest = 100000000000000,
        .highest = INT64_MAX,
        .column = how->column,
        .position = how->column ? strtoul(how->column, NULL, 10) : 0,
        .match = how->match ? &match : NULL,
        .skip_bad = how->skip_bad,
    };

    outcome result = {"", ""};
    int saved = dup(STDERR_FILENO);
    dup2(messages, STDERR_FILENO);
    FILE *ids = fmemopen(result.ids, sizeof result.ids - 1, "w");
    input_sink sink = {.visit = note_id, .context = ids};
    if (!input_read("-", &settings, &sink))
        fputs("failed", ids);
    else if (sink.bad_lines)
        fprintf(ids, "%" PRIu64 " bad", sink.bad_lines);
    fclose(ids);
    dup2(saved, STDERR_FILENO);

    assert_true(pread(messages, result.messages, sizeof result.messages - 1, 0) >= 0);
    close(saved);
    close(messages);
    close(file);
    regfree(&match);
    return result;
}

static void check(const example *examples, size_t count)
{
    for (const example *one = examples; one < examples + count; one++) {
        outcome result = read_file(one->file, strlen(one->file), one);
        bool said =
            one->message ? strstr(result.messages, one->message) != NULL : !*result.messages;
        if (strcmp(result.ids, one->ids) != 0 || !said)
            fail_msg("\"%s\" gave \"%s\" and said \"%s\"", one->file, result.ids, result.messages);
    }
}

/* The examples leave out their last members. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#if LACKS_YAJL
/* Even --skip-bad must not take JSON for a file with no IDs. */
TEST(json_is_refused_by_name)
{
    static const example examples[] = {
        {"\n{\"id\":1}\n", "failed", "line 2: this is JSON, and this sleet was built without yajl",
         .skip_bad = true},
        {"[\n1,\n2\n]\n", "failed", "yajl", .skip_bad = true},
    };
    check(examples, COUNT(examples));
}
#endif

TEST(lists_are_read)
{
    static const example examples[] = {
        {A "\n" B "\n", A "@1 " B "@2 "},
        {A "\r\n" B "\r\n", A "@1 " B "@2 "},
        {A "\r" B, A "@1 " B "@2 "},
        {"5", "5@1 "},
        {"123\n456\n7\n8\n\n90\n12\n", "123@1 456@2 7@3 8@4 90@6 12@7 "},
        {MARK A "\n" MARK B "\n", A "@1 " B "@2 "},
        {"\n \t\n  " A " \n\n\t" B "\xc2\xa0\n\n", A "@3 " B "@5 "},
        {"\"" A "\",\n'" B "';\n=\"7\"\n'8\n", A "@1 " B "@2 7@3 8@4 "},
        {"", "", "holds no IDs"},
        {"id\n", "", "holds no IDs"},
        {"Tweet ID\n" A "\n", A "@2 ", "line 1: skipped as a header or title: 'Tweet ID'"},
        {"Tweet ID\n" A "\n", A "@2 ", "line 1: skipped", "tweet id"},
        {"2024 export\n\nSorted by id\n" A "\n", A "@4 ", "'2024 export' (2 in all)"},
        {"id\n" A "\n" MARK "id\n" B "\n", A "@2 " B "@4 ", "line 3: skipped as a rule"},
        {"```text\n" A "\n```\n", A "@2 ", "line 1: skipped as a rule"},
        {"  id  \n------\n " A "\n(1 row)\n", A "@3 ", "line 2: skipped as a rule, a footer"},
        {"id\n0RPTNHC580400\nid\n", A "@2 ", "line 3: skipped", NULL, SLEET_FORM_BASE32},
        {"key\n", "179364@1 ", "if it is a header", NULL, SLEET_FORM_BASE62},
        {"key\n13m2OsZ9vzk\n", A "@2 ", "line 1: skipped", "key", SLEET_FORM_BASE62},
    };
    check(examples, COUNT(examples));
}

TEST(damaged_ids_never_pass_for_titles)
{
    static const char *const damaged[][2] = {
        {"1.2316E+18", "spreadsheet"},
        {"1,2316E+18", "spreadsheet"},
        {"9223372036854775808", "too large"},
        {"-5", "never negative"},
        {"12abc", "'12abc' is not an ID"},
        {"x" A, "is not an ID"},
        {"890,399,407,000,784,896", "is not an ID"},
        {A "\x01", "is not an ID"},
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        char first[128], second[128];
        snprintf(first, sizeof first, "%s\n" B "\n", damaged[i][0]);
        snprintf(second, sizeof second, B "\n%s\n", damaged[i][0]);
        const example examples[] = {
            {first, "failed", "stdin: line 1: '"},
            {first, "failed", damaged[i][1]},
            {second, B "@1 failed", "stdin: line 2: '"},
            {second, B "@1 failed", damaged[i][1]},
        };
        check(examples, COUNT(examples));
    }
}

TEST(tables_are_read)
{
    static const example examples[] = {
        {"user,ID\nann," A "\n,,\nbob," B ",\n", A "@2 " B "@4 ", "from column 2"},
        {"cost;id\n1,5;" A "\n", A "@2 ", "from column 2"},
        {"note\tid\na, b; c\t" A "\n", A "@2 ", "from column 2"},
        {"sep=~\nuser~id\nann~" A "\n", A "@3 ", "'sep=~' (2 in all)"},
        {"| user | id |\n|---|---|\n| ann | " A " |\n", A "@3 ", "line 2: skipped"},
        {MARK "\"a,b\", \"id\"\n\"say \"\"hi\"\", go\", \"" A "\"\n", A "@2 ", "from column 2"},
        {"note,id\n\"one\n5,6\n\"," A "\nx," B "\n", A "@2 " B "@5 ", "line 3: read as part of"},
        {"id,note\n" A ",one, two\n", A "@2 ", "from column 1"},
        {"Orders\nRows,2\n\nwhen,tweet\n2024-01-02," A "\n", A "@5 ", "from column 2"},
        {"7," A ",x\n8," B ",y\n", A "@1 " B "@2 ", "from column 2"},
        {"tweet,user\n" A "," B "\n", B "@2 ", "line 1: skipped", "User"},
        {"tweet,user\n" A "," B "\n", B "@2 ", "line 1: skipped", "2"},
        {A " " B "\n", B "@1 ", NULL, "2"},
        {"id   time  n\n" A "  2017-07-27  0\n", A "@2 ", "from column 1"},
        {"INFO minted " A "\nINFO minted " B " at last\n", A "@1 " B "@2 ", "from column 3"},
        {"user,id\nann,5\nTotal,5\n", "5@2 5@3 ", "line 3: read as an ID, though it looks like"},
    };
    check(examples, COUNT(examples));
}

TEST(doubtful_tables_are_refused)
{
    static const example examples[] = {
        {"tweet,user\n" A "," B "\n", "failed", "line 2: 2 columns could hold the IDs"},
        {"tweet,user\n1.2316E+18," B "\n", "failed", "line 2: 2 columns could hold the IDs"},
        {"a,b\nann,1.2316E+18\n", "failed", "line 2: '1.2316E+18' is not an ID"},
        {"a,b\n2024-01-02,n/a\n", "failed", "line 2: nothing in '2024-01-02,n/a' looks like an ID"},
        {"a,b\nann," A "\n", "failed", "no header names a column 'c'; found 'a,b'", "c"},
        {A ",x\n", "failed", "looks like an ID; check --column", "3"},
        {"id,tweet\n1," A "\n", "failed", "line 2: column 2 looks more like IDs than column 1"},
        {"id,tweet\n1,\n2," A "\n", "1@2 failed", "line 3: column 2 looks more like IDs"},
        {"2\nann," A "\n", "2@1 failed", "line 2: this line looks more like", .skip_bad = true},
        {"user,id\nann,\n", "failed", "line 2: the ID's cell, in column 2, is empty"},
        {"user,id\nann\n", "failed", "line 2: the row ends before column 2"},
        {"cost,id\n1,5," A "\n", "failed", "line 2: the row has 3 cells, not 2"},
        {"id,user\n890,399,407,ann\n", "failed", "line 2: the row has 4 cells, not 2"},
        {"ok " A "\nretry 3 " B "\n", A "@1 failed", "line 2: the row has 3 cells, not 2"},
        {"id,note\n" A ",\"open\n" B ",x\n", "failed", "line 2: a quote is left open"},
        {"id,note\n" A ",\"open\n" B ",\"x\"\n", "failed", "line 2: a quote is left open"},
        {"a,b\n\"one\ntwo\"," A "\n", "failed", "line 2: a quote is left open"},
        {"id\tnote\n" A "\t\"wide\n" B "\tpipe 12\"\n", "failed", "line 2: its quotes may be mere"},
        {"abc\n", "failed", "line 1: 'abc' is not an ID"},
        {A "\n#N/A\n", A "@1 failed", "line 2: '#N/A' is not an ID"},
        {"0RPTNHC580400\n", "failed", "try --from base32"},
        {"bttudjghxp1yn\n", "failed", "try --from zbase32 if bwmarrin/snowflake wrote it"},
        {"\x1f\x8b\x08\x08", "failed", "gzip file is damaged or cut short"},
        {"PK\3\4", "failed", "save it as CSV"},
    };
    check(examples, COUNT(examples));
}

TEST(json_lines_are_read)
{
    needs_yajl();
    static const example examples[] = {
        {"{\"id\":\"" A "\"}\n{ \"n\": NaN, \"id\": " B " },\n", A "@1 " B "@2 "},
        {"{\"id\":890399407000784900,\"id_str\":\"" A "\"}\n", A "@1 "},
        {"{\"u\":{\"id\":1},\"l\":[{\"id\":2}],\"t\":\"\\\"id\\\":3\\\\\",\"id\":4}\n", "4@1 "},
        {"{\"id\":1,\"u\":{\"id\":2}}\n{\"u.id\":3}\n", "2@1 3@2 ", NULL, "u.id"},
        {"{\"id\":1}\n{\"key\":2}\n", "1@1 failed", "line 2: there is no key 'id'"},
        {"{\"id\":null}\n", "failed", "line 1: 'null' is not an ID"},
        {"{\"id\":1.2316e+18}\n", "failed", "floating point"},
        {"{\"id\":1,\"id\":2}\n", "failed", "appears twice"},
        {"{\"id\":1}{\"id\":2}\n", "1@1 2@1 "},
        {"{\"id\":1{\"id\":2}\n", "failed", "line 1: parse error"},
        {"{\"id\":89039940\n", "failed", "the end is missing, in the JSON that starts on line 1"},
        {"{\"id\":89039940\n{\"id\":2}\n", "failed", "in the JSON that starts on line 1"},
        {"{\"id\":1} x\n", "1@1 failed", "line 1: there is no key"},
        {"{\"id\":1}\n2\n", "1@1 failed", "line 2: expected JSON, not '2'"},
        {"{\"id\":\"12\\3\"}\n", "failed", "'12\\3' is not an ID"},
        {"{\"id\":007,\"t\":\"a\tb C:\\users\\x \xe9\",\"l\":[-Infinity,None,],}\n", "7@1 "},
        {"{\"id\":1}\n\n" MARK "{\"id\":2}\n(2 rows)\n", "1@1 2@3 ", "line 4: skipped"},
        {"{\"n\":1,\"order\":" A "}\n{\"id\":5,\"order\":" B "}\n", A "@1 " B "@2 ",
         "from 'order'"},
        {"{\"order\":" A ",\"user\":" B "}\n", "failed", "a path such as order"},
        {"{\"order\":1.2316e+18,\"user\":" B "}\n", "failed", "a path such as order"},
        {"{\"id\":1}\n{\"o\":{\"n\":" A "},\"id\":2}\n", "1@1 failed", "line 2: 'o.n' looks more"},
        {"{\"id\":" A "}\n{\"id\":2,\"user\":" B "}\n", A "@1 2@2 "},
        {"{\"id\":" A ",\"to\":[{\"id\":" B "}]}\n", A "@1 ", "'to.id', are not read"},
        {"[Export]\n" A "\n", A "@2 ", "line 1: skipped"},
        {"[INFO] " A "\n", A "@1 ", "from column 2"},
    };
    check(examples, COUNT(examples));
}

TEST(json_documents_are_read)
{
    needs_yajl();
    static const example examples[] = {
        {"[\n" A ",\n\"" B "\"\n]\n", A "@2 " B "@3 "},
        {"[" A ", " B "]", A "@1 " B "@1 "},
        {"[" A ",\n" B "]", A "@1 " B "@2 "},
        {"[]", "", "holds no IDs"},
        {"[{\n\"u\":{\"id\":9},\n\"id\":1\n},{\"id_str\":\"2\",\"id\":3}]\n[{\"id\":4}]",
         "1@3 2@4 4@5 "},
        {"{\"d\":[{\"u\":[{\"id\":1},{\"id\":2}]},{\"u\":[]},{\"u\":{\"id\":3}}]}", "1@1 2@1 3@1 ",
         NULL, "d.u.id"},
        {"{\"ids\":[\"1\",2],\"n\":[3]}", "1@1 2@1 ", NULL, "ids"},
        {"{\"\\u00e9\":1}", "1@1 ", NULL, u8"\u00e9"},
        {"{\"d\":[{\"id\":1},\n{\"x\":2}]}", "1@1 failed", "line 2: there is no key 'd.id'",
         "d.id"},
        {"{\"d\":[5]}", "failed", "there is no key 'd.id'", "d.id"},
        {"{\"data\":[{\"id\":1}]}", "failed", "a path such as data.id"},
        {"[[" A ",5],[" B ",6]]", "failed", "there is no key 'id'"},
        {"[1,\n23", "1@1 failed", "the end is missing"},
    };
    check(examples, COUNT(examples));
}

TEST(what_database_shells_print_is_passed_over)
{
    static const char *const around[] = {
        "+----+---+",
        u8"\u250c\u2500\u252c\u2510",
        "(1 row)",
        "(2 rows affected)",
        "2 rows in set (0.00 sec)",
        "1 row in set, 1 warning (0.01 sec)",
        "2 rows selected.",
        "Time: 0.412 ms",
        "Time: 1204.5 ms (00:01.205)",
        "Run Time: real 0.001 user 0.0 sys 0.0",
        "Elapsed: 00:00:00.01",
        "mysql> select a, id, b from t where id > 890399407000784896;",
        "shop=# \\q",
        "MariaDB [shop]> exit",
        "sqlite>",
        "Bye",
        u8"\u2502 int64 \u2502 varchar \u2502",
    };
    static const char *const tables[][2] = {
        {"id", A},
        {"| id | n |", "| " A " | 5 |"},
        {"id  n", A "  5"},
        {u8"\u2502 id \u2502 n \u2502", u8"\u2502 " A u8" \u2502 5 \u2502"}};
    for (size_t i = 0; i < COUNT(around) * COUNT(tables); i++) {
        const char *line = around[i / COUNT(tables)], *const *table = tables[i % COUNT(tables)];
        char file[512];
        snprintf(file, sizeof file, "%s\n%s\n%s\n%s\n%s\n", line, table[0], line, table[1], line);
        check(&(example){file, A "@4 ", "a footer or a repeated header (3 in all)"}, 1);
    }
    check(&(example){A "\nTime: " B "\n", A "@1 failed", "line 2: 'Time: "}, 1);
}

TEST(every_match_is_taken)
{
    static const example examples[] = {
        {"a1 b22\r\nnone\n\nnone\n3", "1@1 22@1 3@5 ", "line 2: skipped for having no match (2 in",
         .match = "[0-9]+"},
        {"id=1 id=2\n", "1@1 ", NULL, .match = "^id=([0-9]+)"},
        {"a=1 b=2\n", "1@1 2@1 ", NULL, .match = "a=([0-9]+)|b=([0-9]+)"},
        {"{\"id\":1,\"u\":2}\n", "2@1 ", NULL, .match = "u\":([0-9]+)"},
        {"1234\n", "123@1 ", "line 1: the match is only a part of a longer number",
         .match = "[0-9]{3}"},
        {"id=1x\n", "failed", "line 1: '1x' is not an ID", .match = "id=(.*)"},
        {"ab\n", "failed", "the ID is empty", .match = "[0-9]*", .skip_bad = true},
    };
    check(examples, COUNT(examples));
    assert_string_equal(read_file("1 \0002\n", 5, examples).ids, "1@1 2@1 ");
}

TEST(bad_lines_are_skipped_on_request)
{
    needs_yajl();
    static const char *const files[][3] = {
        {"1.2E+18\n" A "\n#N/A\n" B "\n", A "@2 " B "@4 2 bad", "line 3: '#N/A'"},
        {"id,n\nx,\"a\n5,6\"\n" A ",b\n", A "@4 2 bad", "line 2: 'x'"},
        {"id,n\n1,\"a\n2,\"b\"\n" A ",c\n", A "@4 2 bad", "left open, down to line 3"},
        {"{\"id\":1}\n{\"id\":23\n{\"id\":4}\n{\"id\":\"5\n{}\n{\"id\":6}\n{\"id\":7",
         "1@1 4@3 6@6 4 bad", "line 2: the end is missing"},
        {"[{\"id\":null},\n{\"id\":2}]", "2@2 1 bad", "line 1: 'null'"},
        /* What no skipping can settle. */
        {"[1,\n2 3,\n4]", "1@1 failed", "line 2: parse error"},
        {A "," B "\n" A ",5\n", "failed", "2 columns could hold the IDs"},
        {"-1\n-2\n", "failed", "holds no IDs"},
    };
    for (size_t i = 0; i < COUNT(files); i++)
        check(&(example){files[i][0], files[i][1], files[i][2], .skip_bad = true}, 1);
}

TEST(half_a_character_of_utf16_joins_no_digits)
{
    static const char16_t text[] = {0xfeff, '1', ',', 0xd83e, '\n', '2', 0xd83e, '3', ',', 'x'};
    outcome result = read_file(text, sizeof text, &(example){.column = "1"});
    assert_string_equal(result.ids, "1@1 failed");
    assert_contains(result.messages, "line 2: '2?3' is not an ID");
}

TEST(utf16_is_read_in_both_orders_with_or_without_a_mark)
{
    static const char16_t text[] = u"\ufeffn,\u00e9\u9274\U0001f9ca\r\n1," A "\r\n2," B;
    for (size_t variant = 0; variant < 4; variant++) {
        unsigned char bytes[sizeof text];
        size_t size = 0, upper = variant % 2;
        for (size_t i = variant / 2; text[i]; i++, size += 2) {
            bytes[size + upper] = (unsigned char)(text[i] >> 8);
            bytes[size + 1 - upper] = (unsigned char)text[i];
        }
        outcome result = read_file(bytes, size, &(example){.column = u8"\u00e9\u9274\U0001f9ca"});
        assert_string_equal(result.ids, A "@2 " B "@3 ");
        result = read_file(bytes, size - 1, &(example){.column = "2"});
        assert_string_equal(result.ids, A "@2 failed");
        assert_contains(result.messages, "line 3: this UTF-16 text ends in the middle");
    }
}

/* `start`, then `count` times `filler`, then `end`. */
static outcome read_long_file(const char *start, char filler, size_t count, const char *end)
{
    static char file[3 * INPUT_LINE_MAX + 128];
    char *rest = stpcpy(file, start);
    memset(rest, filler, count);
    size_t size = (size_t)(stpcpy(rest + count, end) - file);
    return read_file(file, size, &(example){0});
}

TEST(limits_are_exact)
{
    needs_yajl();
    assert_string_equal(read_long_file("1\n", ' ', INPUT_LINE_MAX - 1, "2\n3").ids, "1@1 2@2 3@3 ");
    outcome result = read_long_file("1\n", ' ', INPUT_LINE_MAX, "2\n3");
    assert_string_equal(result.ids, "1@1 failed");
    assert_contains(result.messages, "line 2: too long: a line may have 1 MiB");

    result = read_long_file("id,note\n1,\"", '\n', INPUT_LINE_MAX + 1, "\"\n");
    assert_contains(result.messages, "line 2: a quote is left open");
    result = read_long_file("id,note\n1,\"", '\n', 3 * (size_t)INPUT_LINE_MAX, "\"\n");
    assert_contains(result.messages, "line 2: a quote is left open, down to line 1048576;");
    result = read_long_file("{\"id\":1,\"deep\":", '[', 1000000, "");
    assert_contains(result.messages, "64 levels");
    assert_string_equal(read_long_file("[1,", ' ', INPUT_LINE_MAX - 5, "2345,\n6]").ids,
                        "1@1 2345@1 6@2 ");
    /* The CR ends one block, and its LF starts the next. */
    assert_string_equal(read_long_file("1", ' ', INPUT_BLOCK_SIZE - 2, "\r\n2").ids, "1@1 2@2 ");
}
