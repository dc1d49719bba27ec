/* Showing text that others wrote. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

/* Prints `text` with \xNN for control characters, backslashes and bytes that are not UTF-8. Returns
 * how many characters that took. */
int terminal_print(const char *text);

#endif
