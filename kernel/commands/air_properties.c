/* The wind, the atmosphere and the magnetic field as properties of the world. */
#include "kernel/commands/properties.h"

static int get_air(const struct target *target, double *values)
{
    memcpy(values, air_values(&target->draft->scene.air, air_key_named(target->path)),
           target->count * sizeof *values);
    return 0;
}

static int set_air(const struct target *target, const double *values)
{
    return air_set(&target->draft->scene.air, air_key_named(target->path), values, NOWHERE,
                   &target->request->report);
}

bool resolve_air_key(struct target *target)
{
    static const struct property property = {"",      OF_WORLD,      0, -INFINITY, 0,
                                             get_air, .set = set_air};
    const struct air_key *key = air_key_named(target->path);
    if (key) {
        target->property = &property;
        target->count = key->count;
    }
    return key;
}

void offer_air_keys(struct hint *hint)
{
    for (const struct air_key *key = AIR_KEYS; key->path; key++)
        hint_offer(hint, key->path);
}
