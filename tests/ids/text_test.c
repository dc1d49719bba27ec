/* IDs to text and back. */
#include <inttypes.h>
#include <stdio.h>

#include "support/support.h"

enum { FORMS = SLEET_FORM_ZBASE32 + 1 };

static int64_t parse(const char *text, sleet_form form, sleet_error *error)
{
    return sleet_parse(text, strlen(text), form, error);
}

/* Every length of number is as likely as any other. */
static int64_t random_id(uint64_t *seed)
{
    uint64_t bits = test_random(seed);
    return (int64_t)(bits >> (1 + test_random(seed) % 63));
}

TEST(known_ids_have_known_text)
{
    static const struct {
        int64_t id;
        const char *text[FORMS];
    } vectors[] = {
        {0,
         {"0", "0000000000000000000", "0000000000000000", "0000000000000", "1", "00000000000",
          "y"}},
        {890399407000784896,
         {"890399407000784896", "0890399407000784896", "0c5b558b0a801000", "0RPTNHC580400",
          "34SPuz68Ly9", "13m2OsZ9vzk", "as4itcfeyryy"}},
        {INT64_MAX,
         {"9223372036854775807", "9223372036854775807", "7fffffffffffffff", "7ZZZZZZZZZZZZ",
          "npL6MjP8Qfc", "AzL8n0Y58m7", "8999999999999"}},
    };
    for (size_t i = 0; i < COUNT(vectors); i++) {
        for (sleet_form form = 0; (int)form < FORMS; form++) {
            char text[SLEET_ID_TEXT_SIZE];
            int length = sleet_format(vectors[i].id, form, text, sizeof text);
            assert_string_equal(text, vectors[i].text[form]);
            assert_int_equal(length, strlen(text));
            assert_int_equal(parse(text, form, NULL), vectors[i].id);
        }
    }
    assert_int_equal(parse("0123456789ABC", SLEET_FORM_BASE32, NULL), 38390726480144748);
    assert_int_equal(parse("0123-4567-89ABC", SLEET_FORM_BASE32, NULL), 38390726480144748);
    assert_int_equal(parse("-5", SLEET_FORM_BASE32, NULL), SLEET_EINVAL);
    assert_int_equal(parse("01-23", SLEET_FORM_HEX, NULL), SLEET_EINVAL);
}

/* What Base32() of bwmarrin/snowflake 0.3.0 prints. Together they hold every letter. */
TEST(zbase32_is_the_base32_of_bwmarrins_library)
{
    static const struct {
        int64_t id;
        const char *text;
    } vectors[] = {
        {31, "9"},
        {32, "by"},
        {1199710202504523, "bndrfg8ejkm"},
        {447491905534187223, "cpqxot1uwisz"},
        {27276126125024, "a345h769y"},
        {1785223470585921538, "bttudjghxpoyn"},
    };
    for (size_t i = 0; i < COUNT(vectors); i++) {
        char text[SLEET_ID_TEXT_SIZE];
        sleet_format(vectors[i].id, SLEET_FORM_ZBASE32, text, sizeof text);
        assert_string_equal(text, vectors[i].text);
        assert_int_equal(parse(text, SLEET_FORM_ZBASE32, NULL), vectors[i].id);
    }
}

static void check_against_printf(int64_t id)
{
    char ours[SLEET_ID_TEXT_SIZE], theirs[32];
    sleet_format(id, SLEET_FORM_DECIMAL, ours, sizeof ours);
    snprintf(theirs, sizeof theirs, "%" PRId64, id);
    assert_string_equal(ours, theirs);
    assert_int_equal(parse(theirs, SLEET_FORM_DECIMAL, NULL), id);
}

TEST(decimal_agrees_with_printf)
{
    /* Each group of four digits takes every value. */
    for (int64_t group = 0; group < 10000; group++)
        check_against_printf(group * 1000100010001);
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10) {
        check_against_printf((int64_t)power - 1);
        check_against_printf((int64_t)power);
    }
}

TEST(every_form_round_trips_and_fixed_widths_sort)
{
    static const size_t widths[FORMS] = {[SLEET_FORM_PADDED] = 19,
                                         [SLEET_FORM_HEX] = 16,
                                         [SLEET_FORM_BASE32] = 13,
                                         [SLEET_FORM_BASE62] = 11};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        int64_t id = random_id(&seed);
        int64_t other = round % 2 ? random_id(&seed) : id ^ INT64_C(1) << round / 2 % 63;
        for (sleet_form form = 0; (int)form < FORMS; form++) {
            char text[SLEET_ID_TEXT_SIZE], other_text[SLEET_ID_TEXT_SIZE];
            sleet_format(id, form, text, sizeof text);
            sleet_format(other, form, other_text, sizeof other_text);
            assert_int_equal(parse(text, form, NULL), id);
            if (widths[form] == 0)
                continue;
            assert_int_equal(strlen(text), widths[form]);
            assert_int_equal(strcmp(text, other_text) < 0, id < other);
        }
    }
}

TEST(other_spellings_are_read)
{
    assert_int_equal(parse("42", SLEET_FORM_PADDED, NULL), 42);
    assert_int_equal(parse("09223372036854775807", SLEET_FORM_DECIMAL, NULL), INT64_MAX);
    assert_int_equal(parse("0xFf", SLEET_FORM_HEX, NULL), 255);
    assert_int_equal(parse("oIlz", SLEET_FORM_BASE32, NULL), 1024 + 32 + 31);
    assert_int_equal(parse("z", SLEET_FORM_BASE62, NULL), 61);
    assert_int_equal(sleet_parse("1234", 2, SLEET_FORM_DECIMAL, NULL), 12);
}

TEST(bad_text_is_refused_with_its_cause)
{
    static const struct {
        sleet_form form;
        const char *text;
        const char *cause;
    } cases[] = {
        {SLEET_FORM_DECIMAL, "1.2316E+18", "spreadsheet"},
        {SLEET_FORM_DECIMAL, "1,2316E+18", "spreadsheet"},
        {SLEET_FORM_DECIMAL, "1e18", "spreadsheet"},
        {SLEET_FORM_DECIMAL, "890399407000784896.0", "floating point"},
        {SLEET_FORM_DECIMAL, "9223372036854775808", "too large"},
        {SLEET_FORM_DECIMAL, "18446744073709551617", "too large"},
        {SLEET_FORM_DECIMAL, "-5", "never negative"},
        {SLEET_FORM_DECIMAL, "+5", "only digits"},
        {SLEET_FORM_DECIMAL, " 5", "only digits"},
        {SLEET_FORM_DECIMAL, "12abc", "'12abc' is not an ID"},
        {SLEET_FORM_DECIMAL, "1\0332", "'1?2'"},
        {SLEET_FORM_DECIMAL, "", "empty"},
        {SLEET_FORM_DECIMAL, "00000000000000000000000000000000000000000000000000000000000000001",
         "too long"},
        {SLEET_FORM_HEX, "8000000000000000", "too large"},
        {SLEET_FORM_HEX, "10000000000000001", "too large"},
        {SLEET_FORM_HEX, "0x", "0-9 and a-f"},
        {SLEET_FORM_BASE32, "8000000000000", "too large"},
        {SLEET_FORM_BASE32, "U", "other than U"},
        {SLEET_FORM_BASE58, "npL6MjP8Qfd", "too large; the largest is npL6MjP8Qfc"},
        {SLEET_FORM_BASE58, "0", "other than 0"},
        {SLEET_FORM_BASE62, "AzL8n0Y58m8", "too large"},
        {SLEET_FORM_ZBASE32, "eyyyyyyyyyyyy", "too large"},
        {SLEET_FORM_ZBASE32, "0RPTNHC580400", "small letters other than l and v"},
        {(sleet_form)FORMS, "1", "no text form"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_error error;
        assert_int_equal(parse(cases[i].text, cases[i].form, NULL), SLEET_EINVAL);
        assert_int_equal(parse(cases[i].text, cases[i].form, &error), SLEET_EINVAL);
        assert_int_equal(error.code, SLEET_EINVAL);
        assert_contains(error.message, cases[i].cause);
    }
}

TEST(decimal_refuses_every_other_byte_in_every_place)
{
    for (size_t place = 0; place < 19; place++) {
        for (int byte = 0; byte < 256; byte++) {
            char text[] = "1000000000000000000";
            text[place] = (char)byte;
            assert_int_equal(sleet_parse(text, 19, SLEET_FORM_DECIMAL, NULL) >= 0,
                             byte >= '0' && byte <= '9');
        }
    }
}

TEST(a_short_buffer_is_left_alone)
{
    char text[] = "....";
    assert_int_equal(sleet_format(123, SLEET_FORM_DECIMAL, text, 3), SLEET_EINVAL);
    assert_int_equal(sleet_format(-1, SLEET_FORM_DECIMAL, text, sizeof text), SLEET_EINVAL);
    assert_int_equal(sleet_format(1, (sleet_form)FORMS, text, sizeof text), SLEET_EINVAL);
    assert_string_equal(text, "....");
    assert_int_equal(sleet_format(123, SLEET_FORM_DECIMAL, text, 4), 3);
    assert_string_equal(sleet_form_name(SLEET_FORM_BASE62), "base62");
    assert_null(sleet_form_name((sleet_form)FORMS));
}
