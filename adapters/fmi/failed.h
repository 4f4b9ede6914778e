/* While yoke-fmi holds the world for an FMU that has failed, it is attached under the FMU's name
 * with this after it. That shows in the tools, and tells an exported scene not to wait. */
#ifndef YOKE_FMI_FAILED_H
#define YOKE_FMI_FAILED_H

#define FAILED_SUFFIX " (failed)"

#endif
