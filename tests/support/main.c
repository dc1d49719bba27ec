/* The linker takes this from the archive only for a program that has no main of its own. */
#include "support.h"

int main(void)
{
    return test_run_all();
}
