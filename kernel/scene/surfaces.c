/* What a surface is like: how it grips, what it collides with, and how it looks. */
#include "kernel/formats/gazebo/surface.h"
#include "kernel/scene/readers.h"

static int read_friction(struct loader *loader, const struct entry *entry, void *shape)
{
    double friction;
    if (read_not_negative(loader, entry, &friction) < 0)
        return -1;
    shape_set_friction(shape, friction);
    return 0;
}

static int read_friction2(struct loader *loader, const struct entry *entry, void *shape)
{
    double friction2;
    if (read_not_negative(loader, entry, &friction2) < 0)
        return -1;
    shape_set_friction2(shape, friction2);
    return 0;
}

/* A scene gives it in the link's axes, since the shapes of a link may each be turned their way. */
static int read_friction_direction(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    struct vec3 direction;
    if (read_direction(loader, entry, &direction) < 0)
        return -1;
    shape->traction.direction = quat_unrotate(shape->pose.rotation, direction);
    shape->traction.in_link = false;
    shape->traction.link = 0;
    return 0;
}

static int read_slip(struct loader *loader, const struct entry *entry, void *to)
{
    double *slip = to;
    if (entry->value->kind != NODE_SCALAR)
        return read_numbers(loader, entry, read_not_negative, 2, "one number or [along, across]",
                            slip);
    if (read_not_negative(loader, entry, slip) < 0)
        return -1;
    slip[1] = slip[0];
    return 0;
}

static int read_mask(struct loader *loader, const struct entry *entry, uint32_t *mask)
{
    if (entry->value->kind == NODE_SCALAR && mask_parse(entry->value->text, mask) &&
        *mask <= EVERY_MASK_BIT)
        return 0;
    return wrong_value(loader, entry, "a whole number from 0 to 0xffff, such as 5 or 0x05");
}

static int read_collide_mask(struct loader *loader, const struct entry *entry, void *masks)
{
    uint32_t collide = 0;
    if (read_mask(loader, entry, &collide) < 0)
        return -1;
    *(struct collision_masks *)masks = masks_of(collide, collide);
    return 0;
}

static int read_category_mask(struct loader *loader, const struct entry *entry, void *to)
{
    struct collision_masks *masks = to;
    uint32_t category = 0;
    if (read_mask(loader, entry, &category) < 0)
        return -1;
    *masks = masks_of(category, masks->given ? masks->collide : EVERY_MASK_BIT);
    return 0;
}

/* The shape turns white, so that the picture shows as it is unless a colour follows. */
static int read_texture(struct loader *loader, const struct entry *entry, void *to)
{
    struct shape *shape = to;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    shape->color[0] = shape->color[1] = shape->color[2] = 1;
    shape->texture = texture_load(loader, name, entry->place);
    return shape->texture ? 0 : -1;
}

const struct key SURFACE_KEYS[] = {
    {"friction", read_friction,
     DOC("number from 0", "`1`",
         "The coefficient of friction; a contact takes the smaller of its two.")},
    {"friction2", read_friction2,
     DOC("number from 0", "`friction`", "The coefficient across `friction_direction`.")},
    {"friction_direction", read_friction_direction,
     DOC("list of 3 numbers", "the world's x axis",
         "The direction in which `friction` holds, in the link's axes.")},
    {"slip", read_slip, offsetof(struct shape, traction.slip),
     DOC("number from 0 or list of 2 numbers from 0", "`0`",
         "The m/s of slipping for each newton of friction, as one number or `[along, across]`.")},
    {"torsional_friction", read_not_negative, offsetof(struct shape, traction.torsional),
     DOC("number from 0", "`0`",
         "The greatest torque against turning about the normal, in Nm for each newton of normal "
         "force; a contact takes the larger.")},
    {"rolling_friction", read_not_negative, offsetof(struct shape, traction.rolling),
     DOC("number from 0", "`0`", "The same against rolling.")},
    {"restitution", read_fraction, offsetof(struct shape, restitution),
     DOC("number from 0 to 1", "`0`",
         "The share of its speed with which a body bounces back; a contact takes the larger.")},
    {"collide_bitmask", read_collide_mask, offsetof(struct shape, masks),
     DOC("whole number from 0 to 65535", "`0xffff`",
         "The categories that it collides with; two shapes collide if either is in a category that "
         "the other collides with.")},
    {"category_bitmask", read_category_mask, offsetof(struct shape, masks),
     DOC("whole number from 0 to 65535", "`collide_bitmask`", "The categories that it is in.")},
    {"texture", read_texture,
     DOC("text", "",
         "A PNG or JPEG file, which replaces the colour and is tinted by a `color` beside it.")},
    {"texture_size", read_positive, offsetof(struct shape, texture_size),
     DOC("number above 0", "once on each face",
         "The metres after which the texture repeats, on a shape without texture coordinates.")},
    {"color", read_color, offsetof(struct shape, color),
     DOC("list of 3 to 4 numbers from 0 to 1", "grey",
         "Red, green, blue and an optional opacity.")},
    {0},
};

/* A heightmap has no hull to stand in for it. */
static int read_concave(struct loader *loader, const struct entry *entry, struct link *link)
{
    bool concave;
    if (read_switch(loader, entry, &concave) < 0)
        return -1;
    for (size_t i = 0; i < link->collision_count; i++) {
        struct shape *shape = &link->collisions[i];
        shape->concave = shape->type == YOKE_MESH && (concave || shape->mesh->grid_columns);
    }
    return 0;
}

/* After `friction_direction`, whose numbers it takes to be in the axes of the named link. */
static int read_friction_frame(struct loader *loader, const struct entry *map,
                               const struct model *model, struct link *link)
{
    const struct entry *entry = entry_find(map, "friction_frame");
    const struct entry *direction = entry_find(map, "friction_direction");
    const char *name;
    if (!direction)
        return report_error(loader->report, entry->place,
                            "'friction_frame' has no 'friction_direction'; give one with it");
    if (read_text(loader, entry, &name) < 0)
        return -1;
    struct site frame = model_find_site(model, name, entry->place, loader->report);
    if (frame.link == NONE)
        return -1;
    for (size_t i = 0; i < link->collision_count; i++) {
        struct traction *traction = &link->collisions[i].traction;
        read_direction(loader, direction, &traction->direction);
        traction->direction = quat_rotate(frame.pose.rotation, traction->direction);
        traction->in_link = true;
        traction->link = frame.link;
    }
    return 0;
}

/* Collision shapes get the looks too, since they are drawn where a link has nothing else. */
int read_link_surface(struct loader *loader, const struct entry *map, const struct model *model,
                      struct link *link)
{
    const struct entry *concave = entry_find(map, "concave");
    int result = read_known_keys(loader, map, SURFACE_KEYS, &(struct shape){0});
    for (size_t i = 0; result == 0 && i < link->visual_count; i++)
        result = read_known_keys(loader, map, SURFACE_KEYS, &link->visuals[i]);
    for (size_t i = 0; result == 0 && i < link->collision_count; i++)
        result = read_known_keys(loader, map, SURFACE_KEYS, &link->collisions[i]);
    if (result < 0 || (concave && read_concave(loader, concave, link) < 0))
        return -1;
    return entry_find(map, "friction_frame") ? read_friction_frame(loader, map, model, link) : 0;
}

const struct key LINK_SURFACE_KEYS[] = {
    {"friction_frame",
     DOC("text", "the link itself",
         "Another link of the object, in whose axes the `friction_direction` beside it is given.")},
    {"concave",
     DOC("boolean", "`true`, unless the file asks for hulls",
         "Whether meshes collide as they are drawn, rather than as their convex hulls.")},
    {0},
};

int check_surface_keys(struct loader *loader, const struct entry *map, const struct key *others)
{
    struct arena scratch = {0};
    const struct key *keys = join_keys(SURFACE_KEYS, LINK_SURFACE_KEYS, &scratch);
    int result = check_keys(loader, map, join_keys(others, keys, &scratch));
    arena_free(&scratch);
    return result;
}

int refuse_native_keys(struct loader *loader, const struct entry *entry, const char *const *keys,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct entry *given = entry_find(entry, keys[i]);
        if (given)
            return report_error(loader->report, given->place,
                                "'%s' cannot change an MJCF model; say it in that file", keys[i]);
    }
    return 0;
}

int refuse_native_contact_keys(struct loader *loader, const struct entry *map)
{
    static const char *const keys[] = {"friction2",
                                       "friction_direction",
                                       "friction_frame",
                                       "slip",
                                       "torsional_friction",
                                       "rolling_friction",
                                       "collide_bitmask",
                                       "category_bitmask",
                                       "concave",
                                       "self_collide"};
    return refuse_native_keys(loader, map, keys, COUNT_OF(keys));
}
