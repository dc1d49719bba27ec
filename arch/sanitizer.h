/* Defines SLEET_THREAD_SANITIZER under ThreadSanitizer, which gcc and clang announce differently.
 */
#ifndef SLEET_SANITIZER_H
#define SLEET_SANITIZER_H

#if defined(__SANITIZE_THREAD__)
#define SLEET_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SLEET_THREAD_SANITIZER 1
#endif
#endif

#endif
