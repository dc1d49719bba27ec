#include <sleet.h>

const char *sleet_version(void)
{
    return SLEET_VERSION;
}
