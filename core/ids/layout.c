#include "ids/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

static const struct preset {
    const char *name;
    const char *fields;
    int64_t epoch_ms;
    int64_t tick_ms;
} presets[] = {
    /* The first also gives a list of fields its epoch and tick. */
    {"twitter", "time:41,datacenter:5,machine:5,sequence:12", 1288834974657, 1},
    {"discord", "time:42,worker:5,process:5,sequence:12", 1420070400000, 1},
    {"sonyflake", "time:39,sequence:8,machine:16", 1409529600000, 10},
    {"instagram", "time:41,shard:13,sequence:10", 1314220021721, 1},
    {"mastodon", "time:48,sequence:16", 0, 1},
    {"baidu", "time:28,worker:22,sequence:13", 1463673600000, 1000},
    {"tsid", "time:42,node:10,sequence:12", 1577836800000, 1},
    {"js53", "time:41,machine:5,sequence:7", 1735689600000, 1}, /* a double holds 53 bits */
};

static const char *const role_names[SLEET_ROLES] = {
    [SLEET_FIELD_TIME] = "time",
    [SLEET_FIELD_DATACENTER] = "datacenter",
    [SLEET_FIELD_MACHINE] = "machine",
    [SLEET_FIELD_SEQUENCE] = "sequence",
};

/* No field but time is wider: node numbers stay exact in JSON, and rates fit 63 bits. */
enum { FIELD_BITS_MAX = 32, NO_ROLE = SLEET_ROLES };

/* These return what is wrong with the list of fields, or NULL. */

static const char *read_fields(sleet_layout *layout, const char *text)
{
    do {
        if (layout->field_count == SLEET_ROLES)
            return "at most four fields: time, sequence and two that name the node";
        size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz_");
        if (length == 0 || length >= SLEET_FIELD_NAME_SIZE || text[length] != ':')
            return "each field is name:bits, with a name of 1 to 15 lower-case letters";
        char *name = memcpy(layout->names[layout->field_count], text, length);
        text += length + 1;

        size_t digits = strspn(text, "0123456789");
        unsigned long bits = digits == 1 || digits == 2 ? strtoul(text, NULL, 10) : 0;
        text += digits;
        if (bits == 0 || (*text && *text != ','))
            return "each field has 1 to 62 bits, and commas stand between fields";
        layout->fields[layout->field_count++] = (sleet_field){.name = name, .bits = (unsigned)bits};
    } while (*text++);
    return NULL;
}

static unsigned role_named(const char *name)
{
    unsigned role = 0;
    while (role < SLEET_ROLES && strcmp(name, role_names[role]) != 0)
        role++;
    return role;
}

/* A field with a name of its own is the machine or, above that, the datacenter. */
static const char *assign_roles(sleet_layout *layout)
{
    bool taken[SLEET_ROLES + 1] = {false};
    for (size_t i = 0; i < layout->field_count; i++) {
        const char *name = layout->names[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(name, layout->names[earlier]) == 0)
                return "a field is named twice";
        if (strcmp(name, "id") == 0 || strcmp(name, "unix_ms") == 0)
            return "id and unix_ms cannot name a field";
        taken[role_named(name)] = true;
    }
    if (role_named(layout->names[0]) != SLEET_FIELD_TIME || !taken[SLEET_FIELD_SEQUENCE])
        return "the first field must be time, and one must be sequence";

    for (size_t i = layout->field_count; i-- > 0;) {
        unsigned role = role_named(layout->names[i]);
        if (role == NO_ROLE)
            role = taken[SLEET_FIELD_MACHINE] ? SLEET_FIELD_DATACENTER : SLEET_FIELD_MACHINE;
        taken[role] = true;
        layout->fields[i].role = (sleet_role)role;
    }
    return NULL;
}

static const char *place_fields(sleet_layout *layout)
{
    unsigned shift = 0;
    for (size_t i = layout->field_count; i-- > 0;) {
        sleet_field *field = &layout->fields[i];
        if (field->role != SLEET_FIELD_TIME && field->bits > FIELD_BITS_MAX)
            return "only time may have more than 32 bits";
        field->shift = layout->shift[field->role] = shift;
        layout->bits[field->role] = field->bits;
        shift += field->bits;
    }
    unsigned time_shift = layout->shift[SLEET_FIELD_TIME];
    if (shift > 64 || time_shift > 62)
        return "the fields may have 64 bits in all, of which IDs use the lower 63";
    layout->last_tick = (int64_t)((UINT64_C(1) << ((shift < 63 ? shift : 63) - time_shift)) - 1);
    return NULL;
}

static const char *find_end(sleet_layout *layout)
{
    sleet_layout_info *info = &layout->info;
    if (__builtin_mul_overflow(layout->last_tick + 1, info->tick_ms, &info->end_ms) ||
        __builtin_add_overflow(info->end_ms, info->epoch_ms, &info->end_ms))
        return "its end lies beyond what 63 bits of milliseconds can count; use fewer time bits";
    return NULL;
}

static void write_key(sleet_layout *layout)
{
    char *end = layout->key;
    for (size_t i = 0; i < layout->field_count; i++)
        end += sprintf(end, "%c%u", role_names[layout->fields[i].role][0], layout->fields[i].bits);
    sprintf(end, "-%" PRId64 "-%" PRId64, layout->info.epoch_ms, layout->info.tick_ms);
}

static int refuse_name(const char *text, sleet_error *error)
{
    char names[128];
    char *end = names;
    for (size_t i = 0; i < SLEET_COUNT(presets); i++)
        end += sprintf(end, "%s, ", presets[i].name);
    return sleet_fail(error, SLEET_EINVAL,
                      "layout=%.64s: expected %sor fields such as time:41,machine:2,sequence:20",
                      text, names);
}

int sleet_layout_init(sleet_layout *layout, const char *text, int64_t epoch_ms, int64_t tick_ms,
                      sleet_error *error)
{
    struct preset preset = {"custom", text, presets[0].epoch_ms, presets[0].tick_ms};
    for (size_t i = 0; i < SLEET_COUNT(presets); i++)
        if (strcmp(text, presets[i].name) == 0)
            preset = presets[i];
    if (!strchr(preset.fields, ':'))
        return refuse_name(text, error);

    *layout = (sleet_layout){
        .info.name = preset.name,
        .info.fields = layout->fields_text,
        .info.epoch_ms = epoch_ms == SLEET_LAYOUT_DEFAULT ? preset.epoch_ms : epoch_ms,
        .info.tick_ms = tick_ms == SLEET_LAYOUT_DEFAULT ? preset.tick_ms : tick_ms,
    };
    const char *fault = read_fields(layout, preset.fields);
    fault = fault ? fault : assign_roles(layout);
    fault = fault ? fault : place_fields(layout);
    fault = fault ? fault : find_end(layout);
    if (fault)
        return sleet_fail(error, SLEET_EINVAL, "layout=%.100s: %s", text, fault);

    snprintf(layout->fields_text, sizeof layout->fields_text, "%s", preset.fields);
    layout->info.ids_per_tick = INT64_C(1) << layout->bits[SLEET_FIELD_SEQUENCE];
    layout->info.datacenters = INT64_C(1) << layout->bits[SLEET_FIELD_DATACENTER];
    layout->info.machines = INT64_C(1) << layout->bits[SLEET_FIELD_MACHINE];
    write_key(layout);
    return 0;
}

void sleet_layout_key_to_options(const char *key, char *text, size_t size)
{
    char fields[SLEET_ROLES * (SLEET_FIELD_NAME_SIZE + 4)] = "";
    for (unsigned i = 0; i < SLEET_ROLES && *key && *key != '-'; i++) {
        unsigned role = 0;
        while (role < SLEET_FIELD_SEQUENCE && role_names[role][0] != *key)
            role++;
        int digits = (int)strspn(++key, "0123456789");
        size_t used = strlen(fields);
        snprintf(fields + used, sizeof fields - used, "%s%s:%.*s", i ? "," : "", role_names[role],
                 digits, key);
        key += digits;
    }
    const char *epoch = key + (*key == '-');
    int epoch_length = (int)strcspn(epoch, "-");
    const char *tick = epoch + epoch_length + (epoch[epoch_length] == '-');
    snprintf(text, size, "layout=%s epoch=%.*s tick=%sms", fields, epoch_length, epoch, tick);
}

const sleet_layout_info *sleet_layout_describe(const sleet_layout *layout)
{
    return layout ? &layout->info : NULL;
}

const sleet_field *sleet_field_at(const sleet_layout *layout, size_t index)
{
    return layout && index < layout->field_count ? &layout->fields[index] : NULL;
}
