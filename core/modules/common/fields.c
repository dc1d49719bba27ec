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
