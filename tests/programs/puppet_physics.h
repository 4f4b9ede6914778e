/* The puppet's line "physics CALL ARGUMENT...": any call of the physics API by its name, with its
 * arguments in order. Arrays are numbers between commas, and "-" is NULL. */
#ifndef YOKE_TESTS_PUPPET_PHYSICS_H
#define YOKE_TESTS_PUPPET_PHYSICS_H

#include <stdlib.h>
#include <string.h>

#include "shm/base/json.h"
#include "shm/yoke.h"

enum { MOST_NUMBERS = 256, MOST_ARGUMENTS = 8, MOST_CONTACTS = 64 };

struct call {
    yoke_client *sim;
    yoke_frame *frame;
    struct json *json;
    char **words; /* the arguments */
    double arrays[MOST_ARGUMENTS][MOST_NUMBERS], out[MOST_NUMBERS];
    size_t counts[MOST_ARGUMENTS];
};

static int answer(struct call *call, int result, int count)
{
    if (result >= 0)
        json_numbers(call->json, "values", call->out, (size_t)(count < 0 ? result : count));
    return result < 0 ? result : YOKE_OK;
}

static int list_contacts(struct call *call)
{
    yoke_contact contacts[MOST_CONTACTS];
    int count = yoke_contacts(call->sim, contacts, MOST_CONTACTS);
    json_begin_array(call->json, "values");
    for (int i = 0; i < count && i < MOST_CONTACTS; i++) {
        json_begin_object(call->json, NULL);
        json_begin_array(call->json, "links");
        for (size_t side = 0; side < 2; side++) {
            const yoke_link_info *link = yoke_link_at(call->sim, contacts[i].links[side]);
            json_text(call->json, NULL,
                      link ? yoke_object_at(call->sim, link->object)->name : NULL);
        }
        json_end_array(call->json);
        json_numbers(call->json, "position", contacts[i].position, 3);
        json_numbers(call->json, "normal", contacts[i].normal, 3);
        json_numbers(call->json, "force", contacts[i].force, 3);
        json_number(call->json, "depth", contacts[i].depth);
        json_end_object(call->json);
    }
    json_end_array(call->json);
    return count < 0 ? count : YOKE_OK;
}

/* Gives the entries before the frame again, to the simulation of another name. */
static int pass_on_journal(struct call *call)
{
    const yoke_journal_entry *entry;
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    yoke_client *other = NULL;
    int result = call->words[0] ? yoke_attach(call->words[0], &options, &other) : YOKE_OK;
    json_begin_array(call->json, "values");
    while (result >= 0 && (result = yoke_journal_next(call->sim, call->frame, &entry)) > 0) {
        json_text(call->json, NULL, entry->verb);
        result = other ? yoke_journal_apply(other, entry->bytes, entry->size) : YOKE_OK;
    }
    json_end_array(call->json);
    yoke_detach(other);
    return result;
}

static int set(struct call *call)
{
    yoke_override changes[MOST_ARGUMENTS / 2];
    size_t count = 0;
    for (; call->words[2 * count]; count++)
        changes[count] = (yoke_override){call->words[2 * count], call->arrays[2 * count + 1],
                                         call->counts[2 * count + 1]};
    return yoke_set(call->sim, changes, count);
}

#define TEXT(i) call->words[i]
#define ARRAY(i) (strcmp(TEXT(i), "-") != 0 ? call->arrays[i] : NULL)
#define VALUE(i) call->arrays[i][0]
#define WHOLE(i) (unsigned)VALUE(i)
#define IS(call_name) (!strcmp(name, #call_name))
#define CALL(call_name, ...)                                                                       \
    if (IS(call_name))                                                                             \
    return yoke_##call_name(call->sim, __VA_ARGS__)
#define ASK(call_name, count, ...)                                                                 \
    if (IS(call_name))                                                                             \
    return answer(call, yoke_##call_name(call->sim, __VA_ARGS__), count)

static int dispatch(struct call *call, const char *name)
{
    ASK(get_pose, 7, call->frame, TEXT(0), WHOLE(1), ARRAY(2), call->out);
    ASK(get_twist, 6, call->frame, TEXT(0), WHOLE(1), ARRAY(2), call->out);
    ASK(get_acceleration, 6, call->frame, TEXT(0), WHOLE(1), ARRAY(2), call->out);
    ASK(get_wrench, 6, call->frame, TEXT(0), WHOLE(1), ARRAY(2), call->out);
    ASK(get_joint_wrench, 6, call->frame, TEXT(0), WHOLE(1), WHOLE(2), call->out);
    ASK(get_point, 3, call->frame, TEXT(0), ARRAY(1), call->out);
    ASK(get_coordinates, -1, call->frame, TEXT(0), WHOLE(1), call->out, MOST_NUMBERS);
    ASK(get_velocities, -1, call->frame, TEXT(0), WHOLE(1), call->out, MOST_NUMBERS);
    ASK(get, -1, TEXT(0), call->out, MOST_NUMBERS);
    CALL(watch, TEXT(0));
    CALL(set_coordinates, TEXT(0), WHOLE(1), ARRAY(2), call->counts[2]);
    CALL(set_velocities, TEXT(0), WHOLE(1), ARRAY(2), call->counts[2]);
    CALL(set_pose, TEXT(0), WHOLE(1), ARRAY(2), WHOLE(3));
    CALL(set_twist, TEXT(0), WHOLE(1), ARRAY(2), WHOLE(3));
    CALL(set_acceleration, TEXT(0), WHOLE(1), ARRAY(2));
    CALL(assemble, TEXT(0));
    CALL(set_joint_position, TEXT(0), WHOLE(1), VALUE(2));
    CALL(set_joint_velocity, TEXT(0), WHOLE(1), VALUE(2));
    CALL(add_wrench, TEXT(0), WHOLE(1), ARRAY(2), ARRAY(3), VALUE(4));
    CALL(set_wrench, TEXT(0), WHOLE(1), ARRAY(2), ARRAY(3), VALUE(4));
    CALL(add_effort, TEXT(0), WHOLE(1), VALUE(2), VALUE(3));
    CALL(create, TEXT(0), TEXT(1));
    CALL(remove, TEXT(0));
    CALL(add_link, TEXT(0), TEXT(1), TEXT(2));
    CALL(add_shape, TEXT(0), TEXT(1));
    CALL(add_joint, TEXT(0), TEXT(1), TEXT(2));
    CALL(break_joint, TEXT(0));
    CALL(load, TEXT(0));
    CALL(save, TEXT(0));
    CALL(snapshot, TEXT(0));
    CALL(restore, TEXT(0));
    if (IS(refresh))
        return yoke_refresh(call->sim);
    return IS(set) ? set(call) : IS(journal) ? pass_on_journal(call) : list_contacts(call);
}

static int call_physics(yoke_client *sim, yoke_frame *frame, struct json *json, char **words)
{
    static struct call call;
    call = (struct call){.sim = sim, .frame = frame, .json = json, .words = words + 1};
    for (size_t i = 0; i < MOST_ARGUMENTS && call.words[i]; i++)
        for (char *next = call.words[i], *end; call.counts[i] < MOST_NUMBERS;
             next = end + (*end == ',')) {
            call.arrays[i][call.counts[i]] = strtod(next, &end);
            if (end == next)
                break;
            call.counts[i]++;
        }
    return dispatch(&call, words[0]);
}

#endif
