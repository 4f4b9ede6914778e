/* URDF for an object that came from SDF, MJCF or a scene's shapes, written from the directory. Its
 * links are the object's tf frames, without their prefix. */
#ifndef YOKE_LIB_ROS_URDF_H
#define YOKE_LIB_ROS_URDF_H

#include "adapters/lib/ros/node.h"
#include "shm/base/scratch.h"

/* URDF can only name meshes, so they are written into `folder`, which is made when it is first
 * needed. NULL if the frame was overwritten meanwhile; "" after a warning. */
const char *urdf_of_object(struct ros_node *node, const yoke_object_info *object,
                           const yoke_frame *frame, struct scratch *folder, struct arena *arena);

/* mesh_files.c. Writes a mesh or an ellipsoid. Returns the file's path, or NULL with errno. */
const char *mesh_file_write(const yoke_shape_info *source, const char *folder, struct arena *arena);

#endif
