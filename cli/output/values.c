#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "output.h"

static void add_field(output_fields *fields, const char *name, const sleet_field *field)
{
    size_t digits = strlen(output_id((INT64_C(1) << field->bits) - 1, SLEET_FORM_DECIMAL).text);
    size_t width = strlen(name) > digits ? strlen(name) : digits;
    fields->at[fields->count++] = (output_field){name, field->role, (int)width};
}

output_fields output_fields_of(const sleet_layout *layout, bool with_roles)
{
    output_fields fields = {0};
    const sleet_field *field;
    for (size_t i = 1; (field = sleet_field_at(layout, i)); i++) {
        const char *role = field->role == SLEET_FIELD_MACHINE ? "machine" : "datacenter";
        if (with_roles && field->role != SLEET_FIELD_SEQUENCE && strcmp(role, field->name) != 0)
            add_field(&fields, role, field);
        add_field(&fields, field->name, field);
    }
    return fields;
}

int64_t output_value(const sleet_parts *parts, sleet_role role)
{
    if (role == SLEET_FIELD_SEQUENCE)
        return parts->sequence;
    return role == SLEET_FIELD_MACHINE ? parts->machine : parts->datacenter;
}

output_text output_time(int64_t unix_ms)
{
    output_text result = {""};
    sleet_format_time(unix_ms, result.text, sizeof result.text);
    return result;
}

output_text output_id(int64_t id, sleet_form form)
{
    output_text result = {""};
    sleet_format(id, form, result.text, sizeof result.text);
    return result;
}

void output_line(const char *text)
{
    fputs_unlocked(text, stdout);
    putchar_unlocked('\n');
}

/* The length of the character at `text`, or 0 if a terminal might obey it. */
static size_t harmless_length(const unsigned char *text)
{
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f && *text != '\\';
    if (*text < 0xc2 || *text > 0xf4)
        return 0;
    /* This leaves out the controls from U+0080, and long spellings of those below. */
    unsigned lowest_second = *text == 0xc2 || *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    size_t length = 2U + (*text >= 0xe0) + (*text >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if (text[i] < (i == 1 ? lowest_second : 0x80) || text[i] > 0xbf)
            return 0;
    return length;
}

int output_escaped(const char *text)
{
    int characters = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = harmless_length(at);
        if (length == 0) {
            characters += printf("\\x%02x", *at++);
            continue;
        }
        fwrite(at, 1, length, stdout);
        at += length;
        characters++;
    }
    return characters;
}

/* ---- Who holds a machine ID ------------------------------------------------------------------ */

output_holder_text output_holder(const sleet_node *node)
{
    output_holder_text holder;
    snprintf(holder.text, sizeof holder.text, "pid %" PRId64 " on %s%s%s%s", node->pid, node->host,
             *node->label ? " (" : "", node->label, *node->label ? ")" : "");
    return holder;
}

bool output_is_shared_with(const sleet_node *node, const sleet_description *plan)
{
    if (node->state != SLEET_NODE_HELD || !*node->share ||
        strncmp(node->share, plan->share, sizeof node->share - 1) != 0)
        return false;
    /* A directory serves one host, whatever its containers are called. In a fleet's registry, every
     * host has a share directory of this name. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return *plan->registry == '/' || strncmp(node->host, host, sizeof node->host - 1) == 0;
}

bool output_is_ahead(const sleet_node *node, int64_t now_ms, int64_t window_ms)
{
    /* A live holder may have any window. */
    enum { SKEW_MS = 60 * 1000, WINDOW_MAX_MS = 3600 * 1000 };
    return node->mark_ms >
           now_ms + SKEW_MS + (node->state == SLEET_NODE_HELD ? WINDOW_MAX_MS : window_ms);
}

const char *output_way_out(const sleet_layout_info *layout)
{
#define CAUSE                                                                                 \
    "if this host's clock is right, a clock that was far ahead has used it, and its IDs may " \
    "never go back: "
    return layout->machines > 1 ? CAUSE
               "use another machine ID or machine=auto, or wait until that date"
                                : CAUSE "wait until that date";
}
