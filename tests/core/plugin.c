/* A plug-in that holds libsleet.a. It exports what this pulls in. */
#include <sleet.h>

void (*const plugin_uses[])(void) = {(void (*)(void))sleet_open, (void (*)(void))sleet_next};
