/* The CPU that the compiler builds for. The standalone build has no CMake to choose a folder. */
#if defined(__x86_64__)
#include "x86_64/cpu.h"
#elif defined(__aarch64__)
#include "aarch64/cpu.h"
#else
#include "generic/cpu.h"
#endif

#if !defined(__linux__) || !defined(__LP64__)
#error "sleet needs 64-bit Linux"
#endif
