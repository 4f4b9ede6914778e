/* Adds the shapes of one <collision> or <visual> to a link, whatever the file's format. */
#ifndef YOKE_FORMATS_MESH_GEOMETRY_H
#define YOKE_FORMATS_MESH_GEOMETRY_H

#include "kernel/formats/common/tree.h"
#include "kernel/formats/mesh/mesh.h"
#include "proto/xml/xml.h"

/* What those shapes have in common. */
struct placement {
    struct tree *tree;
    struct link *link;
    bool visual;
    bool as_hull; /* a mesh collides as its convex hull */
    struct pose pose;
    bool has_color; /* else a shape keeps its own */
    float color[4];
    const struct texture *texture; /* NULL: likewise, and then its own outranks the colour */
    double texture_size, transparency;
};

enum { MESH_MISSING = 1 };

struct placement placement_start(struct tree *tree, struct link *link, bool visual);

/* Reads three or four numbers. A colour never stops a robot from loading: it warns instead. */
void placement_read_color(struct placement *placement, const struct xml *element,
                          const char *attribute);

int place_shape(const struct placement *placement, struct shape shape, struct place place);

/* Mends or leaves out one that has no volume. */
int place_primitive(const struct placement *placement, yoke_shape_type type, struct vec3 size,
                    const struct xml *element);

/* Returns 0, -1 or, for a visual one, MESH_MISSING with a warning. */
int place_mesh(const struct placement *placement, const char *uri, struct mesh_choice choice,
               struct place place);

/* What place_mesh does with the loader's error when it has no mesh. */
int place_nothing(const struct placement *placement, struct place place);

/* Draws the link's collision shapes in place of a visual whose mesh is missing. */
int place_stand_ins(struct placement missing, struct place place);

#endif
