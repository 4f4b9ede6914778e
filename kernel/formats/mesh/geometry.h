/* Adds the shapes of one <collision> or <visual> to a link, whatever the file's format. */
#ifndef YOKE_FORMATS_MESH_GEOMETRY_H
#define YOKE_FORMATS_MESH_GEOMETRY_H

#include "kernel/formats/common/tree.h"
#include "kernel/formats/mesh/mesh.h"
#include "proto/xml/xml.h"

/* The <collision> or <visual> that is being read: what all of its shapes have in common. */
struct geometry {
    struct tree *tree;
    struct link *link;
    bool visual;
    bool as_hull; /* a mesh collides as its convex hull */
    struct pose pose;
    bool has_color; /* else a shape keeps its own */
    float color[4];
    const struct texture *texture; /* if NULL, a mesh's own texture wins over the colour */
    double texture_size, transparency;
    struct geometry *missing; /* gets the first visual of the link whose mesh cannot be read */
};

/* Reads three or four numbers. A colour never stops a robot from loading: it warns instead. */
void geometry_read_color(struct geometry *geometry, const struct xml *element,
                         const char *attribute);

int geometry_add_shape(const struct geometry *geometry, struct shape shape, struct place place);

/* A shape with one size of zero is made 0.1 mm thick, and one with more is left out. */
int geometry_add_primitive(const struct geometry *geometry, yoke_shape_type type, struct vec3 size,
                           const struct xml *element);

int geometry_add_mesh(const struct geometry *geometry, const char *uri, struct mesh_request request,
                      struct place place);

/* Takes the loader's error about a mesh that could not be read. For a collision it gets a place and
 * -1 is returned. For a visual it becomes a warning. */
int geometry_report_missing(const struct geometry *geometry, struct place place);

/* Draws the link's collision shapes in place of a visual whose mesh is missing. It does nothing for
 * a zeroed geometry. */
int geometry_add_fallback(struct geometry geometry, struct place place);

#endif
