/* /tf and /OBJECT/joint_states. They are made from the recorder's copy of a frame, which unlike
 * the frame itself cannot be overwritten meanwhile. */
#ifndef YOKE_RECORD_POSTURE_H
#define YOKE_RECORD_POSTURE_H

#include "adapters/record/messages.h"
#include "adapters/record/write/tape.h"

/* For the directory as it is now; it lies in tape->described. */
struct posture *posture_describe(struct tape *tape);

void posture_write(struct posture *posture, struct tape *tape, const struct stored_frame *frame);

#endif
