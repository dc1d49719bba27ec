/* Stored records of the form `version=1 name=value ... check=SUM`, in printable ASCII.
 *
 * A parser reads leniently, then writes what it read and compares. So it accepts exactly what the
 * writer writes. */
#ifndef SLEET_FIELDS_H
#define SLEET_FIELDS_H

#include <sleet.h>

/* The writers append at `end`, and return the new end. A text takes up to three bytes for one. */
char *sleet_write_escaped(char *end, const char *text, size_t size);
char *sleet_write_text(char *end, const char *label, const char *text, size_t size);
char *sleet_write_holder(char *end, const sleet_node *node); /* since, pid, host and label */
void sleet_write_check(char *record);

/* A label is " name=". What is absent reads as 0 or "". Texts must be zeroed before. */
int64_t sleet_read_number(const char *record, const char *label);
void sleet_read_text(const char *record, const char *label, char *text, size_t size);
void sleet_read_holder(const char *record, sleet_node *node);

#endif
