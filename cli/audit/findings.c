#include "findings.h"

#include <sleet.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/report.h"

/* ---- Counts for each machine, in a table of fixed size --------------------------------------- */

/* A layout may name far more, and IDs read under the wrong layout seem to use them all. */
enum { SLOT_BITS = 17, SLOTS = 1 << SLOT_BITS, MACHINES_MAX = SLOTS / 2 };

typedef struct {
    uint64_t ids;
    uint64_t duplicates; /* the IDs that repeat an earlier one */
    int64_t first;
    int64_t last;
} audit_machine;

typedef struct audit_machines {
    int64_t mask; /* an ID's datacenter and machine */
    size_t count;
    audit_machine others; /* all that came after the table was full */
    audit_machine slots[SLOTS];
} audit_machines;

static audit_machines *new_machines(const sleet_layout *layout)
{
    audit_machines *machines = calloc(1, sizeof *machines);
    const sleet_field *field;
    for (size_t i = 0; machines && (field = sleet_field_at(layout, i)); i++)
        if (field->role == SLEET_FIELD_DATACENTER || field->role == SLEET_FIELD_MACHINE)
            machines->mask |= ((INT64_C(1) << field->bits) - 1) << field->shift;
    return machines;
}

static audit_machine *find(audit_machines *machines, int64_t id)
{
    size_t index = (uint64_t)(id & machines->mask) * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
    for (; machines->slots[index].ids > 0; index = (index + 1) % SLOTS)
        if (((machines->slots[index].first ^ id) & machines->mask) == 0)
            return &machines->slots[index];
    if (machines->count == MACHINES_MAX)
        return &machines->others;
    machines->count++;
    return &machines->slots[index];
}

void audit_count(audit_findings *findings, int64_t id, bool is_duplicate)
{
    audit_machine *machine = find(findings->machines, id);
    if (machine->ids++ == 0)
        machine->first = id;
    machine->last = id;
    machine->duplicates += is_duplicate;
}

static int compare(const void *left, const void *right, void *mask)
{
    int64_t left_node = ((const audit_machine *)left)->first & *(const int64_t *)mask;
    int64_t right_node = ((const audit_machine *)right)->first & *(const int64_t *)mask;
    return (left_node > right_node) - (left_node < right_node);
}

/* Ends the counting: the first `count` slots then hold the machines in rising order. */
static void sort_machines(audit_machines *machines)
{
    for (size_t index = 0, kept = 0; kept < machines->count; index++)
        if (machines->slots[index].ids > 0)
            machines->slots[kept++] = machines->slots[index];
    qsort_r(machines->slots, machines->count, sizeof *machines->slots, compare, &machines->mask);
}

/* ---- Printing -------------------------------------------------------------------------------- */

/* Not printed until there is a result, so that a failed audit leaves no half of an object. */
static const char json_start[] = "{\"repeated\":[";

/* A layout is free to give a field one of our own keys as its name. Its role still names it. */
static bool is_taken(const char *name)
{
    static const char *const keys[] = {"places", "count", "ids", "duplicates", "first", "last"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(name, keys[i]) == 0)
            return true;
    return false;
}

audit_findings audit_findings_of(const sleet_layout *layout, sleet_form form, bool json)
{
    audit_findings findings = {
        .layout = layout, .form = form, .json = json, .machines = new_machines(layout)};
    output_fields fields = output_fields_of(layout, json);
    for (size_t i = 0; i < fields.count; i++)
        if (fields.at[i].role != SLEET_FIELD_SEQUENCE && !(json && is_taken(fields.at[i].name)))
            findings.nodes.at[findings.nodes.count++] = fields.at[i];
    return findings;
}

static sleet_parts parts_of(const audit_findings *findings, int64_t id)
{
    sleet_parts parts;
    sleet_decode(findings->layout, id, &parts);
    return parts;
}

static output_text time_of(const audit_findings *findings, int64_t id)
{
    return output_time(parts_of(findings, id).unix_ms);
}

static void put_node(const audit_findings *findings, json_t *object, int64_t id)
{
    sleet_parts parts = parts_of(findings, id);
    for (size_t i = 0; i < findings->nodes.count; i++)
        cli_put_number(object, findings->nodes.at[i].name,
                       output_value(&parts, findings->nodes.at[i].role));
}

void audit_start_duplicate(audit_findings *findings, int64_t id)
{
    if (findings->json) {
        json_t *object = json_pack("{ssss}", "id", output_id(id, SLEET_FORM_DECIMAL).text, "time",
                                   time_of(findings, id).text);
        put_node(findings, object, id);
        fputs(findings->repeated ? "," : json_start, stdout);
        cli_print_members("\n{", object, ",\"places\":[");
    } else {
        printf("duplicate %s (%s", output_id(id, findings->form).text, time_of(findings, id).text);
        sleet_parts parts = parts_of(findings, id);
        for (size_t i = 0; i < findings->nodes.count; i++)
            printf(", %s %" PRId64, findings->nodes.at[i].name,
                   output_value(&parts, findings->nodes.at[i].role));
        fputs("): ", stdout);
    }
    findings->repeated++;
    findings->places = 0;
}

void audit_print_place(audit_findings *findings, const char *file, uint64_t line)
{
    if (findings->places++ > 0)
        fputs(findings->json ? "," : ", ", stdout);
    if (findings->json) {
        cli_print_members(
            "{", json_pack("{sosI}", "file", cli_json_text(file), "line", (json_int_t)line), "}");
        return;
    }
    for (; *file; file++)
        putchar_unlocked((unsigned char)*file < ' ' || *file == '\x7f' ? '?' : *file);
    printf(":%" PRIu64, line);
}

void audit_end_duplicate(const audit_findings *findings, uint64_t count)
{
    if (findings->json)
        printf("],\"count\":%" PRIu64 "}", count);
    else if (count > findings->places)
        printf(" and %" PRIu64 " more\n", count - findings->places);
    else
        putchar('\n');
}

static json_t *counts_of(const audit_findings *findings, const audit_machine *machine)
{
    return json_pack("{sIsIssss}", "ids", (json_int_t)machine->ids, "duplicates",
                     (json_int_t)machine->duplicates, "first",
                     time_of(findings, machine->first).text, "last",
                     time_of(findings, machine->last).text);
}

static void print_json_machines(const audit_findings *findings, const audit_machines *machines)
{
    printf("%s],\n\"machines\":[", findings->repeated ? "" : json_start);
    for (size_t i = 0; i < machines->count; i++) {
        json_t *object = counts_of(findings, &machines->slots[i]);
        put_node(findings, object, machines->slots[i].first);
        cli_print_members(i ? ",\n{" : "\n{", object, "}");
    }
    putchar(']');
    if (machines->others.ids > 0)
        cli_print_members(",\n\"other_machines\":{", counts_of(findings, &machines->others), "}");
}

static void print_row(const audit_findings *findings, const audit_machine *machine, bool is_one)
{
    sleet_parts parts = parts_of(findings, machine->first);
    for (size_t i = 0; i < findings->nodes.count; i++) {
        const output_field *field = &findings->nodes.at[i];
        output_text value = output_id(output_value(&parts, field->role), SLEET_FORM_DECIMAL);
        printf("%*s  ", field->width, is_one ? value.text : "other");
    }
    printf("%12" PRIu64 "  %10" PRIu64 "  %s  %s\n", machine->ids, machine->duplicates,
           time_of(findings, machine->first).text, time_of(findings, machine->last).text);
}

static void print_table(const audit_findings *findings, const audit_machines *machines)
{
    if (findings->repeated)
        putchar('\n');
    for (size_t i = 0; i < findings->nodes.count; i++)
        printf("%*s  ", findings->nodes.at[i].width, findings->nodes.at[i].name);
    printf("%12s  %10s  %-24s  %s\n", "ids", "duplicates", "first", "last");
    for (size_t i = 0; i < machines->count; i++)
        print_row(findings, &machines->slots[i], true);
    if (machines->others.ids > 0)
        print_row(findings, &machines->others, false);
    putchar('\n');
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void audit_print_summary(const audit_findings *findings, int files, const uint64_t *bad_lines)
{
    audit_machines *machines = findings->machines;
    sort_machines(machines);
    uint64_t ids = machines->others.ids, duplicates = machines->others.duplicates;
    for (size_t i = 0; i < machines->count; i++) {
        ids += machines->slots[i].ids;
        duplicates += machines->slots[i].duplicates;
    }
    if (findings->json) {
        print_json_machines(findings, machines);
        json_t *totals = json_pack("{sisIsI}", "files", files, "ids", (json_int_t)ids, "duplicates",
                                   (json_int_t)duplicates);
        if (bad_lines)
            cli_put_number(totals, "unreadable_lines", (int64_t)*bad_lines);
        cli_print_members(",\n", totals, "}\n");
        return;
    }
    if (ids > 0)
        print_table(findings, machines);
    printf("%" PRIu64 " ID%s in %d file%s, %" PRIu64 " duplicate%s", ids, plural(ids), files,
           plural((uint64_t)files), duplicates, plural(duplicates));
    if (bad_lines)
        printf(", %" PRIu64 " unreadable line%s", *bad_lines, plural(*bad_lines));
    putchar('\n');
}
