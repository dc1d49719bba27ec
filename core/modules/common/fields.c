#include "fields.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *sleet_write_escaped(char *end, const char *text, size_t size)
{
    *end = '\0';
    for (size_t i = 0; i + 1 < size && text[i]; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool plain = byte > ' ' && byte < 0x7f && byte != '%';
        end += sprintf(end, plain ? "%c" : "%%%02X", byte);
    }
    return end;
}

char *sleet_write_text(char *end, const char *label, const char *text, size_t size)
{
    return sleet_write_escaped(stpcpy(end, label), text, size);
}

char *sleet_write_holder(char *end, const sleet_node *node)
{
    end += sprintf(end, " since=%" PRId64 " pid=%" PRId64, node->since_ms, node->pid);
    end = sleet_write_text(end, " host=", node->host, sizeof node->host);
    return sleet_write_text(end, " label=", node->label, sizeof node->label);
}

/* 32-bit FNV-1a. It guards against slips and rot, not against a forger. */
void sleet_write_check(char *record)
{
    uint32_t sum = 2166136261U;
    for (; *record; record++)
        sum = (sum ^ (unsigned char)*record) * 16777619U;
    sprintf(record, " check=%08" PRIx32, sum);
}

/* Texts hold no space, so none can pose as another field. */
static const char *find(const char *record, const char *label)
{
    const char *found = strstr(record, label);
    return found ? found + strlen(label) : "";
}

int64_t sleet_read_number(const char *record, const char *label)
{
    return strtoll(find(record, label), NULL, 10);
}

void sleet_read_text(const char *record, const char *label, char *text, size_t size)
{
    const char *from = find(record, label);
    for (size_t i = 0; i + 1 < size && *from && *from != ' '; i++) {
        if (from[0] == '%' && from[1] && from[2]) {
            text[i] = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            text[i] = *from++;
        }
    }
}

void sleet_read_holder(const char *record, sleet_node *node)
{
    node->since_ms = sleet_read_number(record, " since=");
    node->pid = sleet_read_number(record, " pid=");
    sleet_read_text(record, " host=", node->host, sizeof node->host);
    sleet_read_text(record, " label=", node->label, sizeof node->label);
}

static const char *const state_fields[] = {[SLEET_NODE_FREE] = " state=free",
                                           [SLEET_NODE_HELD] = " state=held",
                                           [SLEET_NODE_RESERVED] = " state=reserved"};

void sleet_write_record(const sleet_record *record, char text[SLEET_RECORD_TEXT_SIZE])
{
    const sleet_node *node = &record->node;
    _Static_assert(3 * (sizeof node->host + sizeof node->label + sizeof node->share) + 256 <=
                       SLEET_RECORD_TEXT_SIZE,
                   "the longest record fits");
    char *end = text + sprintf(text, "version=1%s mark=%" PRId64 " nonce=%" PRId64,
                               state_fields[node->state], node->mark_ms, record->nonce);
    if (node->state != SLEET_NODE_FREE)
        end = sleet_write_holder(end, node);
    if (node->state == SLEET_NODE_HELD) {
        end = sleet_write_text(end, " share=", node->share, sizeof node->share);
        end += sprintf(end, " until=%" PRId64, record->until_ms);
    }
    if (record->generation)
        sprintf(end, " generation=%" PRId64, record->generation);
    sleet_write_check(text);
}

void sleet_read_record(const char *text, sleet_record *record)
{
    sleet_record found = {.node.datacenter = record->node.datacenter,
                          .node.machine = record->node.machine,
                          .version = record->version};
    *record = found;
    record->node.state = SLEET_NODE_DAMAGED;

    sleet_node *node = &found.node;
    while (node->state < SLEET_NODE_RESERVED && !strstr(text, state_fields[node->state]))
        node->state++;
    node->mark_ms = sleet_read_number(text, " mark=");
    sleet_read_holder(text, node);
    sleet_read_text(text, " share=", node->share, sizeof node->share);
    found.nonce = sleet_read_number(text, " nonce=");
    found.until_ms = sleet_read_number(text, " until=");
    found.generation = sleet_read_number(text, " generation=");

    char written[SLEET_RECORD_TEXT_SIZE];
    sleet_write_record(&found, written);
    if (node->mark_ms >= 0 && strcmp(text, written) == 0)
        *record = found;
}

void sleet_write_header(const sleet_header *header, char text[SLEET_HEADER_TEXT_SIZE])
{
    char *end = sleet_write_text(text, "version=1 charter=", header->layout_history,
                                 sizeof header->layout_history);
    if (header->generation) {
        end =
            sleet_write_text(end, " incarnation=", header->incarnation, sizeof header->incarnation);
        sprintf(end, " generation=%" PRId64 " doubt=%" PRId64 " lease=%" PRId64, header->generation,
                header->doubt_until_ms, header->longest_lease_ms);
    }
    sleet_write_check(text);
}

bool sleet_read_header(const char *text, sleet_header *header)
{
    *header = (sleet_header){.generation = sleet_read_number(text, " generation="),
                             .doubt_until_ms = sleet_read_number(text, " doubt="),
                             .longest_lease_ms = sleet_read_number(text, " lease="),
                             .version = header->version};
    sleet_read_text(text, " charter=", header->layout_history, sizeof header->layout_history);
    sleet_read_text(text, " incarnation=", header->incarnation, sizeof header->incarnation);
    char written[SLEET_HEADER_TEXT_SIZE];
    sleet_write_header(header, written);
    return strcmp(text, written) == 0;
}
