/* The distribution's cmocka was built for glibc. With these, it runs on musl too. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,clang-analyzer-valist.*): glibc's names */
#define PRINT(call)              \
    va_list arguments;           \
    va_start(arguments, format); \
    int length = call;           \
    va_end(arguments);           \
    return (void)flag, length

int __printf_chk(int flag, const char *format, ...)
{
    PRINT(vprintf(format, arguments));
}

int __fprintf_chk(FILE *file, int flag, const char *format, ...)
{
    PRINT(vfprintf(file, format, arguments));
}

int __snprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, ...)
{
    PRINT(vsnprintf(text, size < room ? size : room, format, arguments));
}

int __vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format,
                    va_list arguments)
{
    (void)flag;
    return vsnprintf(text, size < room ? size : room, format, arguments);
}

void __longjmp_chk(sigjmp_buf place, int value)
{
    siglongjmp(place, value);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,clang-analyzer-valist.*) */
