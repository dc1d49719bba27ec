/* Stored records of the form `version=1 name=value ... check=SUM`, in printable ASCII.
 *
 * A parser reads leniently, then writes what it read and compares. So it accepts exactly what the
 * writer writes. */
#ifndef SLEET_FIELDS_H
#define SLEET_FIELDS_H

#include "registry/storage.h"

enum {
    SLEET_RECORD_TEXT_SIZE = 1024,
    SLEET_HEADER_TEXT_SIZE = 3 * SLEET_LAYOUT_HISTORY_SIZE + 512
};

/* Neither text has the key or the version, and the readers leave those as they are. A text that is
 * damaged or newer gives the state DAMAGED, or false. */
void sleet_write_record(const sleet_record *record, char text[SLEET_RECORD_TEXT_SIZE]);
void sleet_read_record(const char *text, sleet_record *record);
void sleet_write_header(const sleet_header *header, char text[SLEET_HEADER_TEXT_SIZE]);
bool sleet_read_header(const char *text, sleet_header *header);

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
