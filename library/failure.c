#include "library/failure.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char reason[256];

void kp_note_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
}

const char *kp_last_error(void)
{
    return reason;
}
