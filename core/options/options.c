#include "options/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "options/scan.h"
#include "options/table.h"

/* SLEET_OPTION_COUNT if there is none. */
static size_t find_option(const char *word, size_t length)
{
    size_t index = 0;
    for (; index < SLEET_OPTION_COUNT; index++) {
        const char *name = sleet_option_table[index].about.name;
        if (strlen(name) == length && memcmp(name, word, length) == 0)
            break;
    }
    return index;
}

static bool is_name(const char *word, size_t length)
{
    return find_option(word, length) < SLEET_OPTION_COUNT;
}

/* The options of a store that begin as `name` does or, if that is NULL, those of no store. */
static void list_options(const char *name, char *text, size_t size)
{
    for (size_t i = 0; i < SLEET_OPTION_COUNT; i++) {
        const sleet_option_row *row = &sleet_option_table[i];
        bool of_store = row->offset == offsetof(sleet_options, of_registry);
        size_t used = strlen(text);
        if (name ? of_store && strncmp(row->about.name, name, 3) == 0 : !of_store)
            snprintf(text + used, size - used, " %s", row->about.name);
    }
}

static int refuse_name(const char *name, const char *value, sleet_error *error)
{
    char known[200] = ""; /* there is no room for all */
    if (strchr(name, '_'))
        list_options(name, known, sizeof known);
    if (!*known)
        list_options(NULL, known, sizeof known);
    /* Whoever guesses at a password option must not find the password in a log. */
    bool plain = !strstr(name, "pass") && strspn(value, "0123456789") == strlen(value);
    return sleet_fail(error, SLEET_EINVAL, "%.32s%s%.20s: unknown option; expected one of%s", name,
                      plain ? "=" : "", plain ? value : "", known);
}

/* As in libpq, the last of an option's values counts. */
static int collect(char *text, const char *values[SLEET_OPTION_COUNT], sleet_error *error)
{
    char *name, *value;
    int status;
    while ((status = sleet_scan_pair(&text, is_name, &name, &value, error)) > 0) {
        size_t index = find_option(name, strlen(name));
        if (index == SLEET_OPTION_COUNT)
            return refuse_name(name, value, error);
        values[index] = value;
    }
    return status;
}

static int read_scope(sleet_options *options, const char *const values[SLEET_OPTION_COUNT],
                      unsigned scope, sleet_error *error)
{
    for (size_t i = 0; i < SLEET_OPTION_COUNT; i++) {
        const sleet_option_row *row = &sleet_option_table[i];
        sleet_error why;
        if (!values[i] || !(row->about.scope & scope) ||
            row->read(row, options, values[i], (char *)options + row->offset, &why) == 0)
            continue;
        return sleet_fail(error, SLEET_EINVAL, "%s%s%.64s: %s", row->about.name,
                          *values[i] ? "=" : " is empty", values[i], why.message);
    }
    return 0;
}

int sleet_options_parse(sleet_options *options, const char *text, sleet_error *error)
{
    *options = (sleet_options){
        .layout_text = "twitter",
        .epoch_ms = SLEET_LAYOUT_DEFAULT,
        .tick_ms = SLEET_LAYOUT_DEFAULT,
        .machine = SLEET_UNSET,
        .machines = 1,
        .streams = 1,
        .keeper = SLEET_AUTO,
        .window_ns = SLEET_UNSET,
        .timeout_ns = 2 * SLEET_SECOND_NS,
        .open_timeout_ns = SLEET_UNSET,
        .max_skew_ns = INT64_MAX,
        .after = SLEET_UNSET,
        .label = "",
    };
    size_t length = text ? strnlen(text, sizeof options->text) : 0;
    if (length == sizeof options->text)
        return sleet_fail(error, SLEET_EINVAL, "the options are too long: at most %d bytes",
                          SLEET_OPTIONS_LENGTH_MAX);
    memcpy(options->text, text ? text : "", length);

    const char *values[SLEET_OPTION_COUNT] = {NULL};
    if (collect(options->text, values, error) != 0 ||
        read_scope(options, values, SLEET_SCOPE_LAYOUT, error) != 0 ||
        sleet_layout_init(&options->layout, options->layout_text, options->epoch_ms,
                          options->tick_ms, error) != 0)
        return SLEET_EINVAL;
    if (options->layout.info.machines == 1)
        options->machine = 0;
    return read_scope(options, values, SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR, error);
}

sleet_layout *sleet_layout_open(const char *options, sleet_error *error)
{
    sleet_options *parsed = malloc(sizeof *parsed);
    if (!parsed) {
        sleet_set_errno(error, "allocate", "a layout");
        return NULL;
    }
    if (sleet_options_parse(parsed, options, error) != 0) {
        free(parsed);
        return NULL;
    }
    return &parsed->layout;
}

void sleet_layout_close(sleet_layout *layout)
{
    free(layout);
}
