/* Starts single copies anew: from the pristine scene, from a draft of their own, or from another
 * copy. */
#include <stdlib.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/model/native.h"
#include "kernel/sim/copies.h"
#include "shm/base/text.h"

#define SAME(a, b, member) same_bits(&(a)->member, &(b)->member, sizeof(a)->member)

static bool same_links(const struct link *a, const struct link *b)
{
    bool same = SAME(a, b, mass) && SAME(a, b, center) && SAME(a, b, inertia);
    for (size_t i = 0; i < a->collision_count; i++)
        same &= SAME(a, b, collisions[i].friction) && SAME(a, b, collisions[i].traction);
    return same;
}

static bool same_models(const struct model *a, const struct model *b)
{
    bool same = (a->base != BASE_FIXED || SAME(a, b, pose)) && model_has_same_gains(a, b);
    for (size_t i = 0; i < a->link_count; i++)
        same &= same_links(&a->links[i], &b->links[i]);
    for (size_t i = 0; i < a->axis_count; i++)
        same &= SAME(a, b, axes[i].max_effort) && (!a->held || SAME(a, b, axes[i].position));
    return same;
}

static bool same_filters(const struct device *a, const struct device *b)
{
    return same_bits(filters_of(a), filters_of(b), sizeof(struct filters));
}

/* Whether a state that started from the draft can go on in the batch's own instances. */
static bool has_live_parameters(const struct batch *batch, const struct draft *draft)
{
    const struct scene *a = &batch->live->scene, *b = &draft->scene;
    bool same = SAME(a, b, world.gravity) && SAME(a, b, air) && SAME(a, b, world.ground.friction) &&
                SAME(a, b, world.ground.traction) &&
                engine_instance_fits(batch->instance->engine, draft);
    for (size_t m = 0; same && m < a->world.model_count; m++) {
        const struct object *one = &a->objects[m], *other = &b->objects[m];
        same = same_models(&a->world.models[m], &b->world.models[m]) &&
               one->device_count == other->device_count;
        for (size_t i = 0; same && i < one->device_count; i++)
            same = same_filters(&one->devices[i], &other->devices[i]);
        for (size_t i = 0; same && i < a->world.models[m].axis_count; i++)
            same = SAME(one, other, motors[i].kp) && SAME(one, other, motors[i].kd);
    }
    return same;
}

int check_fit_for_copies(const struct draft *next, struct report *report)
{
    if (next->edit_count)
        return report_error(report, NOWHERE,
                            "objects, links, joints and shapes cannot be added, removed or broken "
                            "while there are copies; put them in the scene");
    const struct world *world = &next->scene.world;
    for (const struct model *m = world->models; m < world->models + world->model_count; m++)
        for (const struct joint *joint = m->joints; joint < m->joints + m->joint_count; joint++)
            if (joint->break_force > 0 || joint->break_torque > 0)
                return report_error(report, joint->place,
                                    "joint '%s/%s' can break, which does not work with copies; "
                                    "take away its break_force and break_torque",
                                    m->name, joint->name);
    return 0;
}

/* One directory describes all copies, and the renderer takes its keys from there. */
static int check_same_directory(const struct scene *live, const struct scene *next,
                                struct report *report)
{
    for (size_t m = 0; m < live->world.model_count; m++) {
        const struct object *had = &live->objects[m], *wanted = &next->objects[m];
        const char *name = live->world.models[m].name;
        if (had->watched != wanted->watched)
            return report_error(report, NOWHERE,
                                "'%s' cannot be watched in only some copies; give it `watch: true` "
                                "in the scene",
                                name);
        for (size_t i = 0; i < had->device_count && i < wanted->device_count; i++)
            if (had->devices[i].optics && !same_filters(&had->devices[i], &wanted->devices[i]))
                return report_error(report, NOWHERE,
                                    "the keys of '%s/sensors/%s' cannot differ between copies, "
                                    "since it is rendered",
                                    name, had->devices[i].name);
    }
    return 0;
}

int start_instance(const struct batch *batch, struct instance *instance, const struct draft *draft,
                   const struct loose_link *loose, struct report *report)
{
    if (!engine_instance_reset(instance->engine, draft)) {
        struct engine_instance *made =
            instance_new_engine(instance, batch->interface, draft, batch->instance->engine, report);
        if (!made)
            return -1;
        if (instance->engine != instance->scene_engine)
            engine_instance_free(instance->engine);
        instance->engine = made;
    }
    instance_start(instance, draft, &batch->signals, loose);
    return 0;
}

void variant_free(struct variant *variant)
{
    if (!variant)
        return;
    instance_free(&variant->instance);
    draft_free(variant->draft);
    free(variant);
}

/* Makes the variant if it is NULL, and takes `next` over. After an error it is as it was. */
static int start_variant(struct batch *batch, struct variant **place, struct draft *next,
                         const struct loose_link *loose, bool unfiltered, struct report *report)
{
    struct variant *variant = *place ? *place : calloc(1, sizeof *variant);
    if (!variant)
        out_of_memory();
    variant->instance.unfiltered = unfiltered;
    if (start_instance(batch, &variant->instance, next, loose, report) < 0) {
        draft_free(next);
        variant_free(*place ? NULL : variant);
        return -1;
    }
    draft_free(variant->draft);
    variant->draft = next;
    *place = variant;
    return 0;
}

int batch_start_copy(struct batch *batch, size_t index, struct draft *next,
                     const struct loose_link *loose, struct report *report)
{
    struct copy_set *set = batch->set;
    if (batch->count == 1)
        return batch_replace_world(batch, next, loose, report);
    if (check_fit_for_copies(next, report) < 0 ||
        check_same_directory(&batch->live->scene, &next->scene, report) < 0) {
        draft_free(next);
        return -1;
    }
    draft_settle(next);
    bool shares = has_live_parameters(batch, next);
    struct variant **variant = shares ? &set->starter : &set->copies[index].own;
    if (start_variant(batch, variant, next, loose, false, report) < 0)
        return -1;
    if (shares)
        copy_take(batch, index, &set->starter->instance);
    else if (set->opened == index)
        set->opened = NONE;
    batch->changes++;
    return 0;
}

void batch_forget_start(struct batch *batch)
{
    batch->live_is_pristine = false;
    batch->set->start.block.count = 0;
}

/* Leaves `start` empty if the batch's instances cannot run it, or it is faulted. */
static void find_start(struct batch *batch)
{
    struct copy_set *set = batch->set;
    struct draft *fresh = batch_fresh_draft(batch);
    draft_settle(fresh);
    if (!has_live_parameters(batch, fresh))
        draft_free(fresh);
    else if (start_variant(batch, &set->starter, fresh, NULL, true, &(struct report){0}) == 0 &&
             !set->starter->instance.faulted)
        instance_save(&set->starter->instance, &set->start);
}

/* For a copy that is to be no more than this state. */
static void give_state(struct batch *batch, size_t index, const struct saved_state *state)
{
    struct copy_set *set = batch->set;
    struct world_copy *copy = &set->copies[index];
    variant_free(copy->own);
    free(copy->fault);
    *copy = (struct world_copy){.saved = copy->saved};
    saved_state_copy(&copy->saved, state);
    set->opened = set->opened == index ? NONE : set->opened;
}

/* What has been checked once cannot fail, short of a defect in the engine. */
static void start_or_fault(struct batch *batch, size_t index, struct draft *next)
{
    struct report report = {0};
    if (batch_start_copy(batch, index, next, NULL, &report) == 0)
        return;
    struct instance *instance = batch_open(batch, index);
    text_copy(instance->fault.error, sizeof instance->fault.error, report.error);
    instance->faulted = true;
}

void batch_reset_copy(struct batch *batch, size_t index, uint64_t seed)
{
    struct copy_set *set = batch->set;
    if (batch->count > 1 && !set->start.block.count)
        find_start(batch);
    if (!set->start.block.count) {
        struct draft *fresh = batch_fresh_draft(batch);
        fresh->scene.seed = seed;
        start_or_fault(batch, index, fresh);
        return;
    }
    give_state(batch, index, &set->start);
    struct state *state = saved_fixed_block(&set->copies[index].saved);
    struct instance *scratch = &set->starter->instance;
    state->seed = seed;
    if (scratch->filter_count) {
        memcpy(scratch->state, state, scratch->state_bytes);
        instance_run_filters(scratch, false);
        memcpy(state, scratch->state, scratch->state_bytes);
    }
    batch->changes++;
}

/* Starting from the source's draft gives the copy its parameters. */
static void become_variant(struct batch *batch, size_t index, const struct variant *source,
                           const struct saved_state *state)
{
    start_or_fault(batch, index, draft_copy(source->draft, source->instance.owners));
    struct instance *instance = batch_open(batch, index);
    if (instance->state_bytes == source->instance.state_bytes)
        copy_load(instance, state, instance_fault(&source->instance));
}

void batch_spread(struct batch *batch, size_t from)
{
    const struct instance *source = batch_open(batch, from);
    struct world_copy *original = &batch->set->copies[from];
    instance_save(source, &original->saved);
    for (size_t i = 0; i < batch->count; i++) {
        if (i == from)
            continue;
        if (original->own)
            become_variant(batch, i, original->own, &original->saved);
        else if (source->faulted)
            copy_take(batch, i, source);
        else
            give_state(batch, i, &original->saved);
    }
    batch->changes++;
}
