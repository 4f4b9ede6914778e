/* Images and clouds, in slots of their own. Include yoke.h. */
#ifndef YOKE_OPTICS_H
#define YOKE_OPTICS_H

#include "yoke.h"

#endif
