/* Writes the archive of an exported scene. */
#ifndef YOKE_FMI_PACK_H
#define YOKE_FMI_PACK_H

#include "adapters/fmi/export/interface.h"

/* Replaces the file at once, or on an error leaves it as it was. Returns an exit status. */
int pack_fmu(const char *name, bool overwrite, const struct fmu_interface *interface,
             struct arena *arena, struct report *report);

#endif
