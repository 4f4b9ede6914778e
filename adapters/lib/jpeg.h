/* A camera's image as JPEG. A zeroed encoder is ready for use. */
#ifndef YOKE_LIB_JPEG_H
#define YOKE_LIB_JPEG_H

#include "proto/ros/buffer.h"
#include "shm/yoke.h"

struct jpeg_encoder {
    void *compressor;
    struct ros_buffer out;
};

/* Replaces what `out` holds. The quality is 1 to 100. */
bool jpeg_encode(struct jpeg_encoder *encoder, const yoke_capture *capture, int quality);
void jpeg_encoder_free(struct jpeg_encoder *encoder);

#endif
