/* The text of the last error, one for each thread. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "shm/client/client.h"

static _Thread_local char message[2 * MESSAGE_BYTES];

void error_keep(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_make_printable(message);
}

int fail_system(const char *what)
{
    char buffer[128];
    return fail(YOKE_ERROR_SYSTEM, "%s: %s", what, strerror_r(errno, buffer, sizeof buffer));
}

const char *yoke_error(void)
{
    return message;
}
