/* Writes the modelDescription.xml of an exported scene. */
#ifndef YOKE_FMI_DESCRIBE_H
#define YOKE_FMI_DESCRIBE_H

#include "adapters/fmi/export/interface.h"

const char *describe_model(const struct fmu_interface *interface, const char *guid,
                           struct arena *arena);

#endif
