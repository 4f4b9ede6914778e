/* An object's `rotors`: which joints are propellers, and what they do to the air. */
#include "kernel/scene/parts.h"
#include "shm/base/text.h"

struct rotor *rotor_on(const struct model *model, size_t axis)
{
    for (size_t i = 0; i < model->rotor_count; i++)
        if (model->rotors[i].axis == axis)
            return &model->rotors[i];
    return NULL;
}

static int read_sense(struct loader *loader, const struct entry *entry, void *to)
{
    static const char *const words[] = {"ccw", "cw", "1", "-1"};
    size_t index;
    if (read_choice(loader, entry, words, COUNT_OF(words), &index) < 0)
        return -1;
    *(double *)to = index % 2 ? -1 : 1;
    return 0;
}

#define AT(member) .offset = offsetof(struct rotor, member)

static const struct key ROTOR_KEYS[] = {
    {"sense", read_sense, AT(sense)},
    {"thrust", read_not_negative, AT(thrust)},
    {"torque_ratio", read_not_negative, AT(torque_ratio)},
    {"drag", read_not_negative, AT(drag)},
    {"rise_time", read_positive, AT(rise_time)},
    {"fall_time", read_positive, AT(fall_time)},
    {"max_speed", read_positive_limit, AT(max_speed)},
    {"slowdown", read_positive, AT(slowdown)},
    {0},
};

static const struct rotor DEFAULT_ROTOR = {
    .sense = 1, .rise_time = 0.0125, .fall_time = 0.025, .max_speed = INFINITY, .slowdown = 1};

static bool can_spin(const struct model *model, const struct axis *axis)
{
    return !axis->hidden && !axis->slides && axis->leader == NONE &&
           model->joints[axis->joint].axis_count == 1 && isinf(axis->lower) && isinf(axis->upper);
}

static int read_rotor(struct loader *loader, const struct entry *entry, struct model *model,
                      const struct names *names)
{
    struct span span = axes_to_try(names, entry->key);
    bool matched = false;
    for (size_t i = span.first; i < span.end; i++) {
        if (!can_spin(model, &model->axes[i]) || !pattern_matches(entry->key, model->axes[i].name))
            continue;
        matched = true;
        struct rotor *rotor = rotor_on(model, i);
        if (!rotor) {
            rotor = &model->rotors[model->rotor_count++];
            *rotor = DEFAULT_ROTOR;
            rotor->axis = i;
        }
        if (read_keys(loader, entry, ROTOR_KEYS, rotor) < 0)
            return -1;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->axis_count; i++)
        if (can_spin(model, &model->axes[i]))
            hint_offer(&hint, model->axes[i].name);
    return report_error(loader->report, entry->place,
                        "'%.80s' matches no joint of '%s' that turns without limits; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_rotors(struct loader *loader, const struct entry *entry, void *to)
{
    struct model *model = to;
    model->rotors =
        ARENA_WIDEN(loader->arena, model->rotors, model->rotor_count, model->axis_count);
    return read_parts(loader, entry, model, read_rotor);
}
