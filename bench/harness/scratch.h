/* Directories that are removed when the program ends. Failure to make one ends it. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

/* Makes bench_given.scratch, for the registries. */
void bench_make_scratch(void);

/* On tmpfs, for shared segments. The first call makes it; only the main thread may call it. */
const char *bench_share_directory(void);

#endif
