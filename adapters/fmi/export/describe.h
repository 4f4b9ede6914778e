/* Writes the modelDescription.xml of an exported scene. */
#ifndef YOKE_FMI_DESCRIBE_H
#define YOKE_FMI_DESCRIBE_H

#include "adapters/fmi/export/interface.h"

/* Refuses an interface with a name that XML cannot hold. */
int describe_check(const struct fmu_interface *interface, struct arena *arena,
                   struct report *report);

/* Of an interface that has passed the check. */
const char *describe_model(const struct fmu_interface *interface, const char *guid,
                           struct arena *arena);

#endif
