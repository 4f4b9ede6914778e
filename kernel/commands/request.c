/* What the handlers share: items, checks of values, and finding things by path. */
#include "kernel/commands/request.h"

#include "kernel/model/inertia.h"
#include "shm/base/number.h"

void keep_values(const struct instance *instance, struct draft *copy)
{
    for (size_t i = 0; i < copy->scene.world.model_count; i++) {
        const struct object_signals *signals = &instance->signals->objects[i];
        copy->owners[i].values = (struct numbers){
            arena_copy(&copy->arena, instance->state->numbers + signals->first_value,
                       signals->value_count, sizeof(double)),
            signals->value_count};
    }
}

int read_items(struct request *request, const void *bytes, size_t size, yoke_override **items,
               size_t *count)
{
    size_t at = 0;
    *items = NULL, *count = 0;
    for (yoke_override item; item_read(bytes, size, &at, &item);)
        *ARENA_APPEND(&request->arena, *items, *count) = item;
    return at == size && *count ? 0 : refuse(request, "the command is damaged");
}

void answer_with(struct request *request, const char *text, const void *values, size_t count)
{
    *ARENA_APPEND(&request->arena, request->answer, request->answer_count) =
        (yoke_override){arena_text(&request->arena, text),
                        arena_copy(&request->arena, values, count, sizeof(double)), count};
}

void *pack_items(const yoke_override *items, size_t count, struct arena *arena, size_t *size)
{
    *size = 0;
    for (size_t i = 0; i < count; i++)
        *size += item_size(&items[i]);
    unsigned char *bytes = arena_alloc(arena, *size, 1), *next = bytes;
    for (size_t i = 0; i < count; i++)
        next = item_write(next, &items[i]);
    return bytes;
}

int start_from_draft(struct request *request, struct draft *next, const struct loose_link *loose)
{
    if (request->is_trial) {
        draft_free(next);
        return 0;
    }
    struct batch *batch = request->batch;
    return batch->live->scene.copies && request->copy != NONE
               ? batch_start_copy(batch, request->copy, next, loose, &request->report)
               : batch_replace_world(batch, next, loose, &request->report);
}

int commit_draft(struct request *request, struct draft *next, int status)
{
    if (status == 0)
        return start_from_draft(request, next, NULL);
    draft_free(next);
    return -1;
}

int check_finite(struct request *request, const char *what, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i]) <= LARGEST_VALUE))
            return refuse(request, "'%s' holds %s; expected finite values up to %s", what,
                          NUMBER(values[i]), NUMBER(LARGEST_VALUE));
    return 0;
}

int read_whole_number(struct request *request, const char *what, double value, double limit,
                      size_t *to)
{
    if (!(value >= 0 && value < limit && value == floor(value)))
        return refuse(request, "%s is %s; expected a whole number from 0 to %s", what,
                      NUMBER(value), NUMBER(limit - 1));
    *to = (size_t)value;
    return 0;
}

bool inertia_is_possible(struct tensor inertia)
{
    struct principal principal = tensor_to_principal(inertia);
    const double *m = principal.moments;
    double least = fmin(m[0], fmin(m[1], m[2])), most = fmax(m[0], fmax(m[1], m[2]));
    return least > 0 && m[0] + m[1] + m[2] - most >= most * (1 - 1e-12);
}

int read_halves(struct request *request, const double *halves, uint64_t *number)
{
    size_t high, low;
    if (read_whole_number(request, "half a number", halves[0], 0x1p32, &high) < 0 ||
        read_whole_number(request, "half a number", halves[1], 0x1p32, &low) < 0)
        return -1;
    *number = (uint64_t)high << 32 | low;
    return 0;
}

int read_reference(struct request *request, double value, yoke_reference *reference)
{
    size_t number = 0;
    int status = read_whole_number(request, "the reference", value, YOKE_IN_CENTER + 1, &number);
    *reference = (yoke_reference)number;
    return status;
}

static int not_found(struct request *request)
{
    request->error = YOKE_ERROR_NOT_FOUND;
    return -1;
}

int find_object(struct request *request, const struct world *world, const char *path,
                const char **rest, size_t *object)
{
    size_t length = rest ? strcspn(path, "/") : strlen(path);
    if (rest)
        *rest = path[length] ? path + length + 1 : NULL;
    *object = world_find_model(world, path, length, &request->report);
    return *object == NONE ? not_found(request) : 0;
}

int find_link(struct request *request, const struct world *world, const char *path,
              struct object_member *link, struct site *site)
{
    const char *name;
    if (find_object(request, world, path, &name, &link->object) < 0)
        return -1;
    *site = model_find_site(&world->models[link->object], name, NOWHERE, &request->report);
    link->index = site->link;
    return link->index == NONE ? not_found(request) : 0;
}

int find_joint(struct request *request, const struct world *world, const char *path,
               struct object_member *joint)
{
    const char *name;
    if (find_object(request, world, path, &name, &joint->object) < 0)
        return -1;
    joint->index = model_find_joint(&world->models[joint->object], name ? name : "", NOWHERE,
                                    &request->report);
    return joint->index == NONE ? not_found(request) : 0;
}

int find_axis(struct request *request, const struct world *world, const char *path, double number,
              struct object_member *axis)
{
    if (find_joint(request, world, path, axis) < 0)
        return -1;
    const struct joint *joint = &world->models[axis->object].joints[axis->index];
    if (joint->axis_count == 0)
        return refuse(request, "joint '%s' is fixed; name one that moves", path);
    if (read_whole_number(request, "the axis", number, (double)joint->axis_count, &axis->index) < 0)
        return -1;
    axis->index += joint->first_axis;
    return 0;
}
