/* Opens a zip file within limits on its size and on that of its listing. */
#ifndef YOKE_FMI_ZIP_FILE_H
#define YOKE_FMI_ZIP_FILE_H

#include <zip.h>

#include "shm/base/report.h"

enum { MOST_ARCHIVE_MEBIBYTES = 2048 };

/* NULL on an error, which has no place; else for zip_discard. */
zip_t *open_zip_file(const char *file, struct report *report);

#endif
