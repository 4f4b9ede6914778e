/* Inertia tensors, and those of uniform solids. */
#ifndef YOKE_MODEL_INERTIA_H
#define YOKE_MODEL_INERTIA_H

#include "kernel/model/model.h"

#define WATER_DENSITY 1000.0

/* A uniform body of density 1. */
struct solid {
    double volume;
    struct vec3 center;
    struct tensor inertia; /* about that centre */
};

/* A tensor as its eigenvalues and eigenvectors. */
struct principal {
    double moments[3];
    struct vec3 axes[3];
};

static inline struct tensor tensor_add(struct tensor a, struct tensor b)
{
    return (struct tensor){a.xx + b.xx, a.yy + b.yy, a.zz + b.zz,
                           a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}

struct tensor tensor_scale(struct tensor tensor, double factor);

/* R T R': the tensor T of a frame with the rotation R, in the axes of that frame's parent. */
struct tensor tensor_rotate(struct tensor tensor, struct quat rotation);

struct principal tensor_to_principal(struct tensor tensor);
struct tensor tensor_from_principal(const struct principal *principal);

struct tensor tensor_of_ball(double mass, double radius);

/* The smallest box along a mesh's axes that holds it. */
struct bounds {
    struct vec3 center, size;
};

struct bounds mesh_bounds(const struct mesh *mesh);

/* A smaller mass or volume counts as none: scaling it up to a real one could overflow. */
#define LEAST_MATTER 1e-100

/* Adds `part`, scaled by `density`, by the parallel-axis theorem. Both are in one frame. */
struct solid solid_add(struct solid whole, struct solid part, double density);

/* The shapes together, in their link's frame. Overlaps count twice, a plane not at all, and a mesh
 * that is not closed as its bounding box. */
struct solid solid_of_shapes(const struct shape *shapes, size_t count);

/* What one or more meshes enclose between them, in the frame of their vertices. False, and nothing
 * is stored, if they leave it open. */
bool solid_of_surface(const struct shape *meshes, size_t count, struct solid *solid);

/* A link's collision shapes, or else a ball of radius 1 cm at its centre: never empty. */
struct solid solid_of_link(const struct link *link);

/* Call once a model's base and masses are final. Afterwards every link's inertia is physically
 * possible, and every link that can move has some. Each change gets a warning. */
void model_mend_inertia(struct model *model, struct report *report);

#endif
