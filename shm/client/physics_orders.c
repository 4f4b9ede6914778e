/* The commands of the physics API, as orders. kernel/commands/verbs.c carries them out. */
#include <limits.h>
#include <unistd.h>

#include "shm/client/client.h"

enum { MOST_SETTINGS = 3 };

/* The verb with its settings, then the name of what it acts on with the values for that. */
static int act(yoke_client *client, const char *verb, const double settings[MOST_SETTINGS],
               const char *name, const double *values, size_t count)
{
    return give_order(client, &(yoke_override){verb, settings, settings ? MOST_SETTINGS : 0},
                      &(yoke_override){name, values, count}, 1);
}

#define SETTINGS(...) ((const double[MOST_SETTINGS]){__VA_ARGS__})

/* The numbers of the answer's first item. */
static yoke_override answer(const yoke_client *client)
{
    yoke_override item = {0};
    item_read(client->answer.bytes, client->answer.size, &(size_t){0}, &item);
    return item;
}

int yoke_set(yoke_client *client, const yoke_override *changes, size_t count)
{
    return give_order(client, &(yoke_override){.path = "set"}, changes, count);
}

int yoke_get(yoke_client *client, const char *path, double *values, size_t room)
{
    int result = act(client, "get", NULL, path, NULL, 0);
    if (result < 0)
        return result;
    yoke_override item = answer(client);
    for (size_t i = 0; i < item.count && i < room; i++)
        values[i] = item.values[i];
    return (int)item.count;
}

int yoke_watch(yoke_client *client, const char *object)
{
    return act(client, "watch", NULL, object, NULL, 0);
}

int yoke_set_coordinates(yoke_client *client, const char *object, yoke_reference reference,
                         const double *values, size_t count)
{
    return act(client, "set_coordinates", SETTINGS(reference), object, values, count);
}

int yoke_set_velocities(yoke_client *client, const char *object, yoke_reference reference,
                        const double *values, size_t count)
{
    return act(client, "set_velocities", SETTINGS(reference), object, values, count);
}

int yoke_set_pose(yoke_client *client, const char *link, yoke_reference reference,
                  const double pose[7], yoke_method method)
{
    return act(client, "set_pose", SETTINGS(reference, method), link, pose, 7);
}

int yoke_set_twist(yoke_client *client, const char *link, yoke_reference reference,
                   const double twist[6], yoke_method method)
{
    return act(client, "set_twist", SETTINGS(reference, method), link, twist, 6);
}

int yoke_set_acceleration(yoke_client *client, const char *link, yoke_reference reference,
                          const double acceleration[6])
{
    return act(client, "set_acceleration", SETTINGS(reference), link, acceleration, 6);
}

int yoke_assemble(yoke_client *client, const char *object)
{
    return act(client, "assemble", NULL, object, NULL, 0);
}

int yoke_set_joint_position(yoke_client *client, const char *joint, size_t axis, double position)
{
    return act(client, "set_joint_position", SETTINGS((double)axis), joint, &position, 1);
}

int yoke_set_joint_velocity(yoke_client *client, const char *joint, size_t axis, double velocity)
{
    return act(client, "set_joint_velocity", SETTINGS((double)axis), joint, &velocity, 1);
}

static int push(yoke_client *client, const char *verb, const char *link, yoke_reference reference,
                const double *point, const double wrench[6], double duration)
{
    double values[9] = {0};
    if (!wrench)
        return fail(YOKE_ERROR_INVALID, "%s: the wrench is NULL", verb);
    memcpy(values, wrench, 6 * sizeof *values);
    if (point)
        memcpy(values + 6, point, 3 * sizeof *values);
    return act(client, verb, SETTINGS(reference, duration), link, values, 9);
}

int yoke_add_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration)
{
    return push(client, "add_wrench", link, reference, point, wrench, duration);
}

int yoke_set_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration)
{
    return push(client, "set_wrench", link, reference, point, wrench, duration);
}

int yoke_add_effort(yoke_client *client, const char *joint, size_t axis, double effort,
                    double duration)
{
    return act(client, "add_effort", SETTINGS((double)axis, duration), joint, &effort, 1);
}

int yoke_contacts(yoke_client *client, yoke_contact *contacts, size_t room)
{
    int result = give_order(client, &(yoke_override){.path = "contacts"}, NULL, 0);
    if (result < 0 || (result = directory_update(client)) < 0)
        return result;
    yoke_override item = answer(client);
    size_t count = item.count / CONTACT_NUMBERS;
    for (size_t i = 0; i < count && i < room; i++) {
        const double *from = item.values + i * CONTACT_NUMBERS;
        contacts[i] = (yoke_contact){.depth = from[8]};
        for (size_t side = 0; side < 2; side++)
            contacts[i].links[side] = from[side] < 0 ? YOKE_NO_LINK : (size_t)from[side];
        memcpy(contacts[i].position, from + 2, sizeof contacts[i].position);
        memcpy(contacts[i].normal, from + 5, sizeof contacts[i].normal);
        memcpy(contacts[i].force, from + 9, sizeof contacts[i].force);
    }
    return (int)count;
}

/* The kernel has a working folder of its own. */
static int build(yoke_client *client, const char *verb, const char *owner, const char *name,
                 const char *text)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return fail_system("the working folder");
    yoke_override texts[] = {{.path = owner}, {.path = name}, {.path = text}, {.path = folder}};
    return give_order(client, &(yoke_override){.path = verb}, texts, 4);
}

int yoke_create(yoke_client *client, const char *object, const char *text)
{
    return build(client, "create", object, "", text);
}

int yoke_remove(yoke_client *client, const char *object)
{
    return build(client, "remove", object, "", "");
}

int yoke_add_link(yoke_client *client, const char *object, const char *name, const char *text)
{
    return build(client, "add_link", object, name, text);
}

int yoke_add_shape(yoke_client *client, const char *link, const char *text)
{
    return build(client, "add_shape", link, "", text);
}

int yoke_add_joint(yoke_client *client, const char *object, const char *name, const char *text)
{
    return build(client, "add_joint", object, name, text);
}

int yoke_break_joint(yoke_client *client, const char *joint)
{
    return build(client, "break_joint", joint, "", "");
}

int yoke_load(yoke_client *client, const char *file)
{
    return build(client, "load", file ? file : "", "", "");
}
