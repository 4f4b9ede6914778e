/* Writes the modelDescription.xml of an exported scene. */
#ifndef YOKE_FMI_DESCRIBE_H
#define YOKE_FMI_DESCRIBE_H

#include "adapters/fmi/export/survey.h"

const char *describe_model(const struct survey *survey, const char *guid, struct arena *arena);

#endif
