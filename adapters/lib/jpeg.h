/* A camera's image as JPEG. */
#ifndef YOKE_LIB_JPEG_H
#define YOKE_LIB_JPEG_H

#include "proto/ros/buffer.h"
#include "shm/yoke.h"

/* Fills an empty buffer. The quality is 1 to 100. Without colour it shows depth: the nearer, the
 * lighter. */
bool jpeg_encode(struct ros_buffer *out, const yoke_capture *capture, int quality);

#endif
