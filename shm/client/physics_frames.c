/* The part of the physics API that follows from a frame. Only arithmetic: libyoke needs no libm. */
#include <stdio.h>

#include "shm/base/spatial.h"
#include "shm/client/client.h"

/* A link in a frame. */
struct body {
    const struct link_extra *extra;
    struct pose pose;
    struct screw twist;
};

static const struct body world_body = {.pose = {.rotation = {1, 0, 0, 0}}};

static struct screw screw_in(const yoke_frame *frame, yoke_signal signal)
{
    const double *values = yoke_values(frame, signal);
    return (struct screw){vec3_load(values), vec3_load(values + 3)};
}

static struct body body_at(const yoke_client *client, const yoke_frame *frame, size_t index)
{
    if (index == YOKE_NO_LINK)
        return world_body;
    const yoke_link_info *info = &client->directory->links[index];
    const double *pose = yoke_values(frame, info->pose);
    return (struct body){&client->directory->link_extras[index],
                         {vec3_load(pose), quat_load(pose + 3)},
                         screw_in(frame, info->twist)};
}

/* Sets `rest` to what follows the object's name and a slash, or to NULL. */
static const yoke_object_info *find_object(yoke_client *client, const char *path, const char **rest)
{
    if (directory_update(client) < 0)
        return NULL;
    size_t length = strcspn(path, "/");
    *rest = path[length] ? path + length + 1 : NULL;
    char name[2 * NAME_BYTES];
    text_copy(name, length < sizeof name ? length + 1 : sizeof name, path);
    struct hint hint = {.wrong = name};
    const yoke_object_info *objects = client->directory->objects;
    int index = find_by_name(objects, sizeof *objects, table_count(client, TABLE_OBJECTS), &hint);
    if (index < 0)
        error_keep("there is no object '%s'; %s", name, hint_text(&hint));
    return index < 0 ? NULL : &objects[index];
}

static const struct site_entry *find_site(const struct directory *directory,
                                          const yoke_object_info *object, const char *name)
{
    const struct catalog *catalog = directory->catalog;
    for (size_t i = 0; i < catalog->tables[TABLE_SITES].count; i++) {
        const struct site_entry *site = catalog_entry(catalog, TABLE_SITES, i);
        if (site->link - object->first_link < object->link_count &&
            !strcmp(catalog_entry(catalog, TABLE_STRINGS, site->name), name))
            return site;
    }
    return NULL;
}

/* Returns the index of a link, or with `site` NULL of a joint, or an error. If the path names a
 * site on the link, `site` gets that. */
static int find_link_or_joint(yoke_client *client, const char *path, const struct site_entry **site)
{
    bool joint = !site;
    const char *name;
    const yoke_object_info *object = find_object(client, path, &name);
    if (!object)
        return YOKE_ERROR_NOT_FOUND;
    if (site && (*site = find_site(client->directory, object, name ? name : "")))
        return (int)(*site)->link;
    if (!name && !joint)
        return (int)object->root_link;
    size_t first = joint ? object->first_joint : object->first_link;
    const struct directory *directory = client->directory;
    struct hint hint = {.wrong = name ? name : ""};
    int index = joint ? find_by_name(directory->joints + first, sizeof(yoke_joint_info),
                                     object->joint_count, &hint)
                      : find_by_name(directory->links + first, sizeof(yoke_link_info),
                                     object->link_count, &hint);
    if (index >= 0)
        return (int)first + index;
    return fail(YOKE_ERROR_NOT_FOUND, "'%s' has no %s '%s'; %s", object->name,
                joint ? "joint" : "link", hint.wrong, hint_text(&hint));
}

/* A point of a link, and the axes in which to describe it. */
struct query {
    struct body body, parent; /* the parent is the world, except with YOKE_IN_PARENT */
    struct vec3 offset;       /* from the link's origin, in world axes */
    struct pose frame;        /* in the world, of the link or of the site that was named */
    struct quat to_axes;      /* turns world axes into those asked for */
};

static int query_link(const yoke_client *client, const yoke_frame *frame, int link,
                      const struct site_entry *site, yoke_reference reference, const double *point,
                      struct query *query)
{
    if (link < 0)
        return link;
    if ((unsigned)reference > YOKE_IN_CENTER)
        return fail(YOKE_ERROR_INVALID, "the reference is %d; expected a yoke_reference",
                    reference);
    const yoke_link_info *info = &client->directory->links[link];
    struct body body = query->body = body_at(client, frame, (size_t)link);
    query->parent =
        body_at(client, frame, reference == YOKE_IN_PARENT ? info->parent : YOKE_NO_LINK);
    struct vec3 offset = point ? vec3_load(point) : (struct vec3){0};
    query->frame = body.pose;
    if (site) {
        struct pose in_link = {vec3_load(site->pose), quat_load(site->pose + 3)};
        query->frame = pose_compose(body.pose, in_link);
        offset = reference == YOKE_IN_CENTER ? quat_rotate(in_link.rotation, offset)
                                             : pose_apply(in_link, offset);
    }
    if (reference == YOKE_IN_CENTER)
        offset = vec3_add(offset, vec3_load(info->center));
    query->offset = quat_rotate(body.pose.rotation, offset);
    query->to_axes =
        quat_inverse((reference == YOKE_IN_LINK ? query->frame : query->parent.pose).rotation);
    return YOKE_OK;
}

static int query_named_link(yoke_client *client, const yoke_frame *frame, const char *link,
                            yoke_reference reference, const double *point, struct query *query)
{
    const struct site_entry *site = NULL;
    int index = find_link_or_joint(client, link, &site);
    return query_link(client, frame, index, site, reference, point, query);
}

/* Copies the answer out if the frame is intact. It is NaN if a signal was not in that frame. */
static int finish(const yoke_frame *frame, const char *name, const void *answer, size_t size,
                  double *to)
{
    if (!yoke_intact(frame))
        return fail(YOKE_ERROR_NOT_FOUND, "frame %llu has been overwritten; get a newer one",
                    (unsigned long long)frame->number);
    if (size && isnan(*(const double *)answer))
        return fail(YOKE_ERROR_NOT_FOUND, "frame %llu does not have that for '%s'; get a newer one",
                    (unsigned long long)frame->number, name);
    memmove(to, answer, size);
    return YOKE_OK;
}

static int finish_screw(const yoke_frame *frame, const char *name, const struct query *query,
                        struct screw in_world, double *to)
{
    struct screw answer = screw_rotate(query->to_axes, in_world);
    return finish(frame, name, &answer, sizeof answer, to);
}

static struct vec3 from_parent(const struct query *query)
{
    return vec3_sub(vec3_add(query->body.pose.position, query->offset),
                    query->parent.pose.position);
}

static struct screw relative_twist(const struct query *query)
{
    struct screw own = query->body.twist, parent = query->parent.twist;
    return (struct screw){
        vec3_sub(twist_at(own, query->offset), twist_at(parent, from_parent(query))),
        vec3_sub(own.angular, parent.angular)};
}

int yoke_get_pose(yoke_client *client, const yoke_frame *frame, const char *link,
                  yoke_reference reference, const double *point, double pose[7])
{
    struct query query;
    int result = query_named_link(client, frame, link, reference, point, &query);
    if (result < 0)
        return result;
    struct vec3 from_frame =
        vec3_add(query.offset, vec3_sub(query.body.pose.position, query.frame.position));
    struct pose answer = {
        quat_rotate(query.to_axes, reference == YOKE_IN_LINK ? from_frame : from_parent(&query)),
        quat_multiply(query.to_axes, query.frame.rotation)};
    return finish(frame, link, &answer, sizeof answer, pose);
}

int yoke_get_twist(yoke_client *client, const yoke_frame *frame, const char *link,
                   yoke_reference reference, const double *point, double twist[6])
{
    struct query query;
    int result = query_named_link(client, frame, link, reference, point, &query);
    return result < 0 ? result : finish_screw(frame, link, &query, relative_twist(&query), twist);
}

int yoke_get_point(yoke_client *client, const yoke_frame *frame, const char *link,
                   const double world[3], double point[3])
{
    struct query query;
    int result = query_named_link(client, frame, link, YOKE_IN_WORLD, NULL, &query);
    if (result < 0)
        return result;
    struct vec3 answer = pose_apply(pose_inverse(query.frame), vec3_load(world));
    return finish(frame, link, &answer, sizeof answer, point);
}

static int unwatched(const char *name)
{
    return fail(YOKE_ERROR_INVALID,
                "forces and accelerations of '%s' are not being computed; call yoke_watch on its "
                "object first",
                name);
}

int yoke_get_acceleration(yoke_client *client, const yoke_frame *frame, const char *link,
                          yoke_reference reference, const double *point, double acceleration[6])
{
    struct query query;
    int result = query_named_link(client, frame, link, reference, point, &query);
    if (result < 0 || !query.body.extra->acceleration)
        return result < 0 ? result : unwatched(link);
    struct screw own = screw_in(frame, query.body.extra->acceleration->signal), parent = {0};
    if (query.parent.extra && query.parent.extra->acceleration)
        parent = screw_in(frame, query.parent.extra->acceleration->signal);
    /* Subtract what the parent's motion contributes: a_p + 2 w x v and alpha_p + w x u. Here a_p is
     * the acceleration of the parent's point at this place, w and alpha_p its angular velocity and
     * acceleration, and (v, u) the relative twist, all in world axes. */
    struct vec3 spin = query.parent.twist.angular;
    struct screw seen = relative_twist(&query);
    struct screw carried = {vec3_add(acceleration_at(parent, spin, from_parent(&query)),
                                     vec3_scale(vec3_cross(spin, seen.linear), 2)),
                            vec3_add(parent.angular, vec3_cross(spin, seen.angular))};
    own.linear = acceleration_at(own, query.body.twist.angular, query.offset);
    return finish_screw(frame, link, &query, screw_add(own, carried, -1), acceleration);
}

int yoke_get_wrench(yoke_client *client, const yoke_frame *frame, const char *link,
                    yoke_reference reference, const double *point, double wrench[6])
{
    struct query query;
    int result = query_named_link(client, frame, link, reference, point, &query);
    if (result < 0 || !query.body.extra->wrench)
        return result < 0 ? result : unwatched(link);
    struct screw net = screw_in(frame, query.body.extra->wrench->signal);
    net.angular = torque_about(net, query.offset);
    return finish_screw(frame, link, &query, net, wrench);
}

int yoke_get_joint_wrench(yoke_client *client, const yoke_frame *frame, const char *joint,
                          yoke_side side, yoke_reference reference, double wrench[6])
{
    int index = find_link_or_joint(client, joint, NULL);
    if (index < 0)
        return index;
    if ((unsigned)side > YOKE_ON_CHILD)
        return fail(YOKE_ERROR_INVALID, "the side is %d; expected a yoke_side", side);
    const yoke_joint_info *info = &client->directory->joints[index];
    const yoke_signal_info *signal = client->directory->joint_wrenches[index];
    struct query query;
    size_t link = side == YOKE_ON_CHILD ? info->child_link : info->parent_link;
    int result = query_link(client, frame, (int)link, NULL, reference, NULL, &query);
    if (result < 0 || !signal)
        return result < 0 ? result : unwatched(joint);
    struct screw on_link = screw_add((struct screw){0}, screw_in(frame, signal->signal),
                                     side == YOKE_ON_CHILD ? -1 : 1);
    struct vec3 about = vec3_add(query.body.pose.position, query.offset);
    on_link.angular = torque_about(
        on_link, vec3_sub(about, body_at(client, frame, info->child_link).pose.position));
    return finish_screw(frame, joint, &query, on_link, wrench);
}

static int get_generalised(yoke_client *client, const yoke_frame *frame, const char *name,
                           yoke_reference reference, bool velocities, double *values, size_t room)
{
    const char *rest;
    const yoke_object_info *object = find_object(client, name, &rest);
    if (!object || rest)
        return object ? fail(YOKE_ERROR_INVALID, "'%s' is not an object", name)
                      : YOKE_ERROR_NOT_FOUND;
    bool has_base = strcmp(object->base, "fixed") != 0 && object->parent == YOKE_NO_LINK;
    size_t base_count = has_base ? 7 - (size_t)velocities : 0;
    double base[7];
    int result = velocities ? yoke_get_twist(client, frame, name, reference, NULL, base)
                            : yoke_get_pose(client, frame, name,
                                            reference == YOKE_IN_LINK ? YOKE_IN_WORLD : reference,
                                            NULL, base);
    if (result < 0)
        return result;
    char path[2 * NAME_BYTES];
    yoke_signal axes = {0};
    snprintf(path, sizeof path, "%s/joints/%s", name, velocities ? "velocity" : "position");
    bool has_axes = object->joint_count && yoke_find(client, path, &axes) == YOKE_OK;
    size_t count = base_count + (has_axes ? yoke_size(client, axes) : 0);
    for (size_t i = 0; i < count && i < room; i++)
        values[i] = i < base_count ? base[i] : yoke_values(frame, axes)[i - base_count];
    return (result = finish(frame, name, base, 0, base)) < 0 ? result : (int)count;
}

int yoke_get_coordinates(yoke_client *client, const yoke_frame *frame, const char *object,
                         yoke_reference reference, double *values, size_t room)
{
    return get_generalised(client, frame, object, reference, false, values, room);
}

int yoke_get_velocities(yoke_client *client, const yoke_frame *frame, const char *object,
                        yoke_reference reference, double *values, size_t room)
{
    return get_generalised(client, frame, object, reference, true, values, room);
}
