/* The controller through which the master of an exported FMU steps the scene. */
#ifndef YOKE_FMI_SERVE_H
#define YOKE_FMI_SERVE_H

#include "adapters/fmi/export/manifest.h"

/* Attaches to $YOKE_NAME, and answers on standard input until that closes. Errors go there too. */
void serve_master(const struct manifest *manifest, struct arena *arena);

#endif
