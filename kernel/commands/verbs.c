/* The table of verbs, and handing a command to its handler. */
#include "kernel/commands/request.h"

static const struct verb verbs[] = {
    {"get", VERB_ASKS, 1, 0, .carry_out = verb_get},
    {"contacts", VERB_ASKS, 0, 0, .carry_out = verb_contacts},
    {"save", VERB_ASKS, 1, 0, .carry_out = verb_save},
    {"snapshot", VERB_ASKS, 0, 0, .carry_out = verb_snapshot},
    {"add_wrench", VERB_PUSHES, 1, 9, .carry_out = verb_wrench},
    {"set_wrench", VERB_PUSHES, 1, 9, .carry_out = verb_wrench},
    {"add_effort", VERB_PUSHES, 1, 1, .carry_out = verb_add_effort},
    {"set_acceleration", VERB_PUSHES, 1, 6, .carry_out = verb_set_acceleration},
    {"set", VERB_CHANGES, -1, -1, .carry_out = verb_set},
    {"set_coordinates", VERB_CHANGES, 1, -1, .edit = verb_set_generalised},
    {"set_velocities", VERB_CHANGES, 1, -1, .edit = verb_set_generalised},
    {"set_pose", VERB_CHANGES, 1, 7, .carry_out = verb_set_link},
    {"set_twist", VERB_CHANGES, 1, 6, .carry_out = verb_set_link},
    {"set_joint_position", VERB_CHANGES, 1, 1, .edit = verb_set_joint},
    {"set_joint_velocity", VERB_CHANGES, 1, 1, .edit = verb_set_joint},
    {"move_joints", VERB_CHANGES, -1, -1, .carry_out = verb_move_joints, .on_copies = REFUSED},
    {"assemble", VERB_CHANGES, 1, 0, .edit = verb_assemble},
    {"watch", VERB_SHOWS, 1, 0, .carry_out = verb_watch, .on_copies = REFUSED},
    {"create", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"remove", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"add_link", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"add_shape", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"add_joint", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"break_joint", VERB_CHANGES, 4, 0, .edit = verb_build, .on_copies = REFUSED},
    {"reset_copies", VERB_CHANGES, -1, -1, .carry_out = verb_reset_copies, .on_copies = ONCE},
    {"spread", VERB_CHANGES, 0, 0, .carry_out = verb_spread, .on_copies = ONCE},
    {"reset", VERB_RESETS, -1, -1, .carry_out = verb_reset},
    {"load", VERB_BEGINS, 4, 0, .carry_out = verb_load, .on_copies = REFUSED},
    {"restore", VERB_BEGINS, -1, -1, .carry_out = verb_restore},
};

static const struct verb *find_verb(const void *bytes, size_t size, size_t *first_size)
{
    yoke_override first;
    *first_size = 0;
    if (item_read(bytes, size, first_size, &first))
        for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
            if (!strcmp(verb->name, first.path))
                return verb;
    return NULL;
}

enum verb_kind command_verb_kind(const void *bytes, size_t size)
{
    size_t first_size;
    const struct verb *verb = find_verb(bytes, size, &first_size);
    if (verb && verb->kind == VERB_RESETS && first_size < size)
        return VERB_BEGINS;
    return verb ? verb->kind : VERB_ASKS;
}

int command_carry_out(struct request *request)
{
    request->error = YOKE_ERROR_INVALID;
    if (read_items(request, request->bytes, request->size, &request->items, &request->count) < 0)
        return -1;
    const struct verb *verb = find_verb(request->bytes, request->size, &(size_t){0});
    if (!verb)
        return refuse(request, "this kernel knows no command '%s'", request->items[0].path);
    if (verb->items >= 0 &&
        (request->count != (size_t)verb->items + 1 ||
         (verb->items && verb->values >= 0 && request->items[1].count != (size_t)verb->values)))
        return refuse(request, "the command '%s' is damaged", verb->name);
    request->begins_epoch = verb->kind >= VERB_RESETS;
    return request->batch->live->scene.copies ? carry_out_on_copies(request, verb)
                                              : verb_carry_out(request, verb);
}

int verb_carry_out(struct request *request, const struct verb *verb)
{
    bool adds_or_removes = is_verb(request, "create") || is_verb(request, "remove");
    if (!adds_or_removes && !is_verb(request, "reset") && !is_verb(request, "load"))
        batch_catch_up(request->batch);
    if (request->instance->faulted && verb->kind < VERB_RESETS) {
        request->error = YOKE_ERROR_FAULTED;
        return refuse(request, "%s", request->instance->fault.error);
    }
    if (verb->carry_out)
        return verb->carry_out(request);
    struct draft *next = present_draft(request);
    int status = verb->edit(request, next);
    if (status == 0 && adds_or_removes)
        return batch_add_or_remove(request->batch, request->instance, next, &request->report);
    return commit_draft(request, next, status);
}
