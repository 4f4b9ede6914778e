/* SDF's <surface>: friction and collision masks. URDF carries the same tags in <gazebo>, so both
 * readers use this. */
#ifndef YOKE_FORMATS_GAZEBO_SURFACE_H
#define YOKE_FORMATS_GAZEBO_SURFACE_H

#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* Under Hertz's pressure on a disc of radius a, the friction torque is (3 pi / 16) mu a N, for a
 * coefficient mu and a normal force N. Gazebo uses the same factor. */
#define TORSION_PER_RADIUS (3 * M_PI / 16)

/* SDF's default for <rolling_friction>. Editors write it out; it is not meant as a metre. */
#define UNSET_ROLLING_FRICTION 1.0

/* The rules of a schema for <friction>, and for what <contact> tells each engine. */
/* clang-format off */
#define SOFTNESS "soft_cfm=0 soft_erp=0.2 kp=1e12 kd=1"
#define SURFACE_RULES                                                                              \
    {"surface", "friction", .children = "ode bullet torsional"},                                   \
    {"friction", "ode", .children = "mu mu2 fdir1 slip1 slip2"},                                   \
    {"friction", "bullet", .children = "friction friction2 fdir1 rolling_friction"},               \
    {NULL, "fdir1", .attributes = "gz:expressed_in ignition:expressed_in"},                        \
    {"friction", "torsional",                                                                      \
     .children = "coefficient use_patch_radius patch_radius surface_radius ode"},                  \
    {"torsional", "ode", .children = "slip=0"},                                                    \
    {"contact", "ode", NULL, SOFTNESS " min_depth", "max_vel"},                                    \
    {"contact", "bullet", NULL, SOFTNESS, "split_impulse*"}
/* clang-format on */

/* The elements that describe one surface, each NULL until it is found. */
struct surface_tags {
    const struct xml *mu, *mu2, *fdir1, *slip[2], *rolling;
    const struct xml *torsional, *min_depth;
    const struct xml *collide, *category;
};

/* Gazebo takes a setting from its text or from value="...". This returns the `attribute` argument
 * with which the functions of xml.h read it. */
const char *gazebo_source(const struct xml *setting);

/* These add what a <surface>, or the short forms in a <gazebo>, hold. The element may be NULL. */
void surface_find_tags(struct loader *loader, const struct xml *surface, struct surface_tags *tags);
void surface_find_short_tags(const struct xml *gazebo, struct surface_tags *tags);

/* Changes the friction, traction and masks of a shape, as far as the tags give them. The direction
 * is left as it is written, for the caller to put into its frame. */
int surface_read(const struct surface_tags *tags, struct shape *shape, struct report *report);

/* False unless the text is a whole number of 32 bits, in decimal or after "0x". */
bool mask_parse(const char *text, uint32_t *mask);

/* The name of the frame that <fdir1> is expressed in; NULL for that of its <collision>. */
const char *surface_direction_frame(const struct surface_tags *tags);

#endif
