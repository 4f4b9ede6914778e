/* Copies an instance's state out and in again. */
#include <string.h>

#include "kernel/model/native.h"
#include "kernel/sim/instance.h"

/* Adds room for a count and that many numbers. Returns where the numbers go. */
static double *add_piece(struct saved_state *saved, size_t count)
{
    size_t at = saved->block.count;
    device_state_resize(&saved->block, at + 1 + count, &saved->arena);
    saved->block.numbers[at] = (double)count;
    return saved->block.numbers + at + 1;
}

static struct numbers next_piece(const double **at)
{
    struct numbers piece = {*at + 1, (size_t)**at};
    *at = piece.values + piece.count;
    return piece;
}

void instance_save(const struct instance *instance, struct saved_state *saved)
{
    const struct engine_instance *engine = instance->engine;
    saved->block.count = 0;
    memcpy(add_piece(saved, instance->state_bytes / sizeof(double)), instance->state,
           instance->state_bytes);
    for (size_t i = 0; i < instance->actor_count; i++) {
        const struct device_context *context = &instance->actors[i].context;
        if (context->device->type->grows)
            memcpy(add_piece(saved, context->state->count), context->state->numbers,
                   context->state->count * sizeof(double));
    }
    for (size_t m = 0; m < engine->world.model_count; m++)
        engine->interface->save(engine->engine, m,
                                add_piece(saved, engine->interface->save(engine->engine, m, NULL)));
}

static void load(struct instance *instance, const struct saved_state *saved, bool resumes)
{
    const struct engine_instance *engine = instance->engine;
    const double *at = saved->block.numbers;
    struct numbers fixed = next_piece(&at);
    size_t diverged = NONE; /* so far that its engine does not take the state back */
    for (size_t i = 0; i < instance->actor_count; i++) {
        const struct device_context *context = &instance->actors[i].context;
        if (!context->device->type->grows)
            continue;
        struct numbers piece = next_piece(&at);
        instance->may_have_tracks |= piece.count > 0;
        device_state_resize(context->state, piece.count, &instance->arena);
        memcpy(context->state->numbers, piece.values, piece.count * sizeof(double));
    }
    for (size_t m = 0; m < engine->world.model_count; m++) {
        struct numbers piece = next_piece(&at);
        if (!engine->interface->restore(engine->engine, m, piece.values, piece.count))
            diverged = m;
    }
    if (resumes)
        engine->interface->resume(engine->engine);
    else
        engine->interface->read(engine->engine, instance->motions);
    memcpy(instance->state, fixed.values, instance->state_bytes);
    instance->prepared = resumes;
    instance_prepare(instance);
    if ((instance->faulted = diverged != NONE))
        report_keep(&instance->fault, NOWHERE, "'%s' diverged",
                    engine->world.models[diverged].name);
}

void instance_load(struct instance *instance, const struct saved_state *saved)
{
    load(instance, saved, false);
}

void instance_resume(struct instance *instance, const struct saved_state *saved)
{
    load(instance, saved, instance->engine->interface->resume);
}

void saved_state_copy(struct saved_state *to, const struct saved_state *from)
{
    to->block.count = 0;
    device_state_resize(&to->block, from->block.count, &to->arena);
    memcpy(to->block.numbers, from->block.numbers, from->block.count * sizeof(double));
}

static void take_native_state(struct model *model, const struct model_state *motion,
                              const struct guide *guide, struct arena *arena)
{
    const struct native *native = model->native;
    if (guide->readings)
        model->inner_state = ARENA_COPY(arena, guide->readings, native->inner_state_size);
    for (const size_t *link = native->mocap_links; link < native->mocap_links + native->mocap_count;
         link++)
        model_place_base(model, *link, motion->links[*link].pose);
}

struct draft *instance_draft(const struct instance *instance, const struct draft *started_from)
{
    const struct engine_instance *engine = instance->engine;
    struct draft *draft = draft_copy(started_from, instance->owners);
    draft->step = instance->state->step;
    draft->scene.seed = instance->state->seed;
    for (size_t m = 0; m < draft->scene.world.model_count; m++) {
        if (instance->awaited) { /* nothing has moved since */
            struct numbers saved = started_from->owners[m].engine_state;
            saved.values = ARENA_COPY(&draft->arena, saved.values, saved.count);
            draft->owners[m].engine_state = saved;
            continue;
        }
        struct model *model = &draft->scene.world.models[m];
        const struct model_state *motion = &instance->motions[m];
        if (model->base != BASE_FIXED) {
            model->pose = motion->links[model->order[0]].pose;
            model->twist = motion->links[model->order[0]].twist;
        }
        for (size_t i = 0; i < model->axis_count; i++) {
            model->axes[i].position = motion->positions[i];
            model->axes[i].velocity = motion->velocities[i];
        }
        if (model->native)
            take_native_state(model, motion, &engine->exchange.guides[m], &draft->arena);
        size_t count = engine->interface->save(engine->engine, m, NULL);
        double *saved = ARENA_NEW(&draft->arena, double, count);
        engine->interface->save(engine->engine, m, saved);
        draft->owners[m].engine_state = (struct numbers){saved, count};
    }
    return draft;
}
