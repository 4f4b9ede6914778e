/* What a failed call of libyoke means for a program's exit status. */
#ifndef YOKE_BASE_EXIT_STATUS_H
#define YOKE_BASE_EXIT_STATUS_H

#include "shm/base/report.h"
#include "shm/yoke.h"

/* EXIT_BAD_INPUT if the user has to change the command or its files, else EXIT_RUN_FAILED. */
static inline int exit_status_of(int error)
{
    bool is_bad_input = error == YOKE_ERROR_INVALID || error == YOKE_ERROR_NOT_FOUND ||
                        error == YOKE_ERROR_FORMAT || error == YOKE_ERROR_UNSUPPORTED;
    return is_bad_input ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

#endif
