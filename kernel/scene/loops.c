/* What an object's axes do by themselves, and what becomes of its closed loops. */
#include <string.h>

#include "kernel/model/inertia.h"
#include "kernel/scene/readers.h"

/* What is left on a joint that has lost its child, in kilograms and metres. */
#define STUB_MASS 1e-6
#define STUB_RADIUS 0.1

struct motor passive_motor(const struct axis *axis)
{
    return (struct motor){.mode = YOKE_NOT_A_CONTROL,
                          .control = NONE,
                          .kp = NAN,
                          .kd = NAN,
                          .max_effort = axis->max_effort};
}

void default_motors(const struct model *model, struct object *object, struct arena *arena)
{
    object->motors = ARENA_NEW(arena, struct motor, model->axis_count);
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        bool closes_loop = model->links[model->joints[axis->joint].child].twin;
        object->motors[i] = passive_motor(axis);
        if (axis->leader != NONE || model->native)
            continue;
        if (model->held)
            object->motors[i].mode = YOKE_PRESCRIBED;
        else if (!axis->hidden && !closes_loop)
            object->motors[i].mode = YOKE_POSITION;
    }
}

void make_stub(struct link *link)
{
    link->hidden = link->twin = link->weightless = true; /* as a twin, it adds to no total */
    link->mass = STUB_MASS;
    link->center = (struct vec3){0};
    link->inertia = tensor_of_ball(STUB_MASS, STUB_RADIUS);
}

void drop_weld(struct model *model, size_t weld)
{
    if (model->links[model->welds[weld].link].twin)
        make_stub(&model->links[model->welds[weld].link]);
    memmove(model->welds + weld, model->welds + weld + 1,
            (--model->weld_count - weld) * sizeof *model->welds);
}

static void hold_loop(const struct model *model, const struct weld *weld, struct motor *motors,
                      struct arena *arena)
{
    /* A joint is on the loop if it is above just one of the weld's ends. */
    bool *on_loop = ARENA_NEW(arena, bool, model->joint_count);
    const size_t ends[] = {weld->link, weld->other_model ? NONE : weld->other_link};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i] != NONE; i++)
        for (size_t joint = model->links[ends[i]].joint; joint != NONE;
             joint = model->links[model->joints[joint].parent].joint)
            on_loop[joint] = !on_loop[joint];
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        if (on_loop[axis->joint])
            motors[axis->leader == NONE ? i : axis->leader].mode = YOKE_PRESCRIBED;
    }
}

int read_loops(struct loader *loader, const struct entry *entry, const struct object_ref *target)
{
    enum { CLOSE, BREAK, FREEZE };
    static const char *const words[] = {[CLOSE] = "close", [BREAK] = "break", [FREEZE] = "freeze"};
    struct model *model = target->model;
    size_t choice;
    if (read_choice(loader, entry, words, COUNT_OF(words), &choice) < 0)
        return -1;
    if (choice == FREEZE) {
        model->frozen = ARENA_COPY(loader->arena, model->welds, model->weld_count);
        model->frozen_count = model->weld_count;
    }
    /* A frozen loop needs no weld either, so both work on an engine that has none. */
    while (choice != CLOSE && model->weld_count) {
        struct arena scratch = {0};
        if (choice == FREEZE)
            hold_loop(model, &model->welds[model->weld_count - 1], target->object->motors,
                      &scratch);
        drop_weld(model, model->weld_count - 1);
        arena_free(&scratch);
    }
    return 0;
}
