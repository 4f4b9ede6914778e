/* The equations of motion of a neutral model: mass_matrix * acceleration + bias = effort.
 * Its degrees of freedom are a free base's twist (vx vy vz wx wy wz), if it has one, then its axes.
 */
#ifndef YOKE_MODEL_DYNAMICS_H
#define YOKE_MODEL_DYNAMICS_H

#include "kernel/model/mounting.h"

/* Room to work in, so that nothing below allocates. */
struct dynamics *dynamics_new(const struct model *model, struct arena *arena);

size_t dynamics_dofs(const struct model *model);
size_t dynamics_shown_dofs(const struct model *model);

/* From now on its answers leave out the hidden axes. */
void dynamics_hide_axes(struct dynamics *dynamics, const struct model *model);

/* The other functions answer for this model in this state, which must both stay as they are. */
void dynamics_set(struct dynamics *dynamics, const struct model *model,
                  const struct model_state *state);

/* Until the next dynamics_set, `link` bears a link of another model, as if fixed where it is. */
void dynamics_carry(struct dynamics *dynamics, size_t link, const struct link *load,
                    struct pose load_pose);

/* Matrices are written row by row. */
void dynamics_mass_matrix(struct dynamics *dynamics, double *matrix);
void dynamics_mass_diagonal(struct dynamics *dynamics, double *diagonal);

/* The efforts under which nothing accelerates: with the state's velocities, or else at rest. */
void dynamics_bias(struct dynamics *dynamics, struct vec3 gravity, bool moving, double *efforts);

/* The efforts that do the same as these wrenches, one on each link, in world axes about its origin.
 */
void dynamics_project(struct dynamics *dynamics, const struct screw *wrenches, double *efforts);

/* Six rows, which give the twist of a point of a link in world axes. */
void dynamics_jacobian(const struct dynamics *dynamics, size_t link, struct vec3 point_world,
                       double *matrix);

#endif
