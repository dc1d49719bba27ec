#include "seams/inline.h"

#include "seams/instructions.h"

/* The public header has no seam, so the compiler's built-ins serve as one. Only its x86-64 branch
 * reads the counter through a built-in. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#undef __x86_64__
#define __x86_64__ 1
#define __builtin_ia32_rdtsc() instruction_counter()
#define __atomic_load_n(word, order) instruction_load(word)
#define __atomic_compare_exchange_n(word, expected, desired, ...) \
    instruction_swap(word, *(expected), desired)
/* NOLINTEND(bugprone-reserved-identifier) */

#include <sleet_inline.h>

int64_t inline_stream_next(sleet *gen, sleet_stream *stream)
{
    return sleet_stream_next_inline(gen, stream);
}
