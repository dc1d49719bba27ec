/* Memory that is allocated, whether it has been touched or not. */
#ifndef BENCH_FOOTPRINT_H
#define BENCH_FOOTPRINT_H

#include <stdint.h>

/* The process's heap in use, and its private writable mappings outside the heap. Allocates
 * nothing. Negative where the C library or /proc cannot tell. */
int64_t bench_allocated_bytes(void);

/* The writable and thread-local data of the loaded libraries with `name` in their path. */
int64_t bench_static_bytes(const char *name);

#endif
