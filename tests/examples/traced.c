/* A generator's whole life, for strace. What comes before getppid is the program's own start. */
#include <sleet.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    getppid();
    sleet *gen = count == 2 ? sleet_open(arguments[1], NULL) : NULL;
    /* Long enough for several extensions of a short window. */
    for (int i = 0; i < 30; i++) {
        sleet_maintain(gen);
        if (sleet_next(gen) == SLEET_EINVAL)
            return 1;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    sleet_close(gen);
    _exit(0);
}
