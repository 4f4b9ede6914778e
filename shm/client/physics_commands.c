/* Encodes the commands of the physics API, which kernel/commands/ carries out. */
#include <limits.h>
#include <unistd.h>

#include "shm/client/client.h"

enum { MOST_PARAMETERS = 3 };

/* Sends two items: the verb with its parameters, and the target's name with its values. */
static int send_verb(yoke_client *client, const char *verb,
                     const double parameters[MOST_PARAMETERS], const char *name,
                     const double *values, size_t count)
{
    return send_items(client, &(yoke_override){verb, parameters, parameters ? MOST_PARAMETERS : 0},
                      &(yoke_override){name, values, count}, 1);
}

#define PARAMETERS(...) ((const double[MOST_PARAMETERS]){__VA_ARGS__})

/* The numbers of the answer's first item. */
static yoke_override answer(const yoke_client *client)
{
    yoke_override item = {0};
    item_read(client->answer.bytes, client->answer.size, &(size_t){0}, &item);
    return item;
}

int yoke_set(yoke_client *client, const yoke_override *changes, size_t count)
{
    return send_items(client, &(yoke_override){.path = "set"}, changes, count);
}

int yoke_get(yoke_client *client, const char *path, double *values, size_t room)
{
    int result = send_verb(client, "get", NULL, path, NULL, 0);
    if (result < 0)
        return result;
    yoke_override item = answer(client);
    for (size_t i = 0; i < item.count && i < room; i++)
        values[i] = item.values[i];
    return (int)item.count;
}

int yoke_watch(yoke_client *client, const char *object)
{
    return send_verb(client, "watch", NULL, object, NULL, 0);
}

int yoke_set_coordinates(yoke_client *client, const char *object, yoke_reference reference,
                         const double *values, size_t count)
{
    return send_verb(client, "set_coordinates", PARAMETERS(reference), object, values, count);
}

int yoke_set_velocities(yoke_client *client, const char *object, yoke_reference reference,
                        const double *values, size_t count)
{
    return send_verb(client, "set_velocities", PARAMETERS(reference), object, values, count);
}

int yoke_set_pose(yoke_client *client, const char *link, yoke_reference reference,
                  const double pose[7], yoke_method method)
{
    return send_verb(client, "set_pose", PARAMETERS(reference, method), link, pose, 7);
}

int yoke_set_twist(yoke_client *client, const char *link, yoke_reference reference,
                   const double twist[6], yoke_method method)
{
    return send_verb(client, "set_twist", PARAMETERS(reference, method), link, twist, 6);
}

int yoke_set_acceleration(yoke_client *client, const char *link, yoke_reference reference,
                          const double acceleration[6])
{
    return send_verb(client, "set_acceleration", PARAMETERS(reference), link, acceleration, 6);
}

int yoke_assemble(yoke_client *client, const char *object)
{
    return send_verb(client, "assemble", NULL, object, NULL, 0);
}

int yoke_set_joint_position(yoke_client *client, const char *joint, size_t axis, double position)
{
    return send_verb(client, "set_joint_position", PARAMETERS((double)axis), joint, &position, 1);
}

int yoke_set_joint_velocity(yoke_client *client, const char *joint, size_t axis, double velocity)
{
    return send_verb(client, "set_joint_velocity", PARAMETERS((double)axis), joint, &velocity, 1);
}

int yoke_move_joints(yoke_client *client, const yoke_override *paths, size_t count, double start,
                     double max_effort, double *began)
{
    yoke_override verb = {"move_joints", PARAMETERS(start, max_effort), MOST_PARAMETERS}, point;
    int result = send_items(client, &verb, paths, count);
    for (size_t at = 0; result == YOKE_OK && began &&
                        item_read(client->answer.bytes, client->answer.size, &at, &point);
         began += point.count)
        memcpy(began, point.values, point.count * sizeof *began);
    return result;
}

static int send_wrench(yoke_client *client, const char *verb, const char *link,
                       yoke_reference reference, const double *point, const double wrench[6],
                       double duration)
{
    double values[9] = {0};
    if (!wrench)
        return fail(YOKE_ERROR_INVALID, "%s: the wrench is NULL", verb);
    memcpy(values, wrench, 6 * sizeof *values);
    if (point)
        memcpy(values + 6, point, 3 * sizeof *values);
    return send_verb(client, verb, PARAMETERS(reference, duration), link, values, 9);
}

int yoke_add_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration)
{
    return send_wrench(client, "add_wrench", link, reference, point, wrench, duration);
}

int yoke_set_wrench(yoke_client *client, const char *link, yoke_reference reference,
                    const double *point, const double wrench[6], double duration)
{
    return send_wrench(client, "set_wrench", link, reference, point, wrench, duration);
}

int yoke_add_effort(yoke_client *client, const char *joint, size_t axis, double effort,
                    double duration)
{
    return send_verb(client, "add_effort", PARAMETERS((double)axis, duration), joint, &effort, 1);
}

int yoke_contacts(yoke_client *client, yoke_contact *contacts, size_t room)
{
    int result = send_items(client, &(yoke_override){.path = "contacts"}, NULL, 0);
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

/* Relative file names in the text start from the caller's working folder, so that is sent too. */
static int send_texts(yoke_client *client, const char *verb, const char *owner, const char *name,
                      const char *text)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return fail_system("the working folder");
    yoke_override texts[] = {{.path = owner}, {.path = name}, {.path = text}, {.path = folder}};
    return send_items(client, &(yoke_override){.path = verb}, texts, 4);
}

int yoke_create(yoke_client *client, const char *object, const char *text)
{
    return send_texts(client, "create", object, "", text);
}

int yoke_remove(yoke_client *client, const char *object)
{
    return send_texts(client, "remove", object, "", "");
}

int yoke_add_link(yoke_client *client, const char *object, const char *name, const char *text)
{
    return send_texts(client, "add_link", object, name, text);
}

int yoke_add_shape(yoke_client *client, const char *link, const char *text)
{
    return send_texts(client, "add_shape", link, "", text);
}

int yoke_add_joint(yoke_client *client, const char *object, const char *name, const char *text)
{
    return send_texts(client, "add_joint", object, name, text);
}

int yoke_break_joint(yoke_client *client, const char *joint)
{
    return send_texts(client, "break_joint", joint, "", "");
}

int yoke_load(yoke_client *client, const char *file)
{
    return send_texts(client, "load", file ? file : "", "", "");
}
