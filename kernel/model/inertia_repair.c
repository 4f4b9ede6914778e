/* Turns the masses and inertias of published models into ones that can be simulated. */
#include "kernel/model/inertia.h"
#include "shm/base/number.h"

/* Engines take anything below these for zero. */
static const double LEAST_MASS = 1e-12, LEAST_MOMENT = 1e-13;

/* Massless moving bodies share this fraction of the model's mass, up to a limit for each. They get
 * the inertia of a ball that is large for its mass, which keeps a gimbal well conditioned near its
 * lock. */
static const double FILLER_FRACTION = 5e-4, FILLER_MOST_MASS = 0.01, FILLER_RADIUS = 0.1;

/* For a model with neither masses nor collision shapes. */
static const double UNKNOWN_MASS = 1;

/* Principal moments I1, I2, I3 are physically possible if each second moment, such as
 * (I2 + I3 - I1) / 2 = the integral of x^2 dm, is not negative: the triangle inequality. Those are
 * the `extents` below, and raising only the negative ones is the smallest repair. */
static void repair_moments(struct link *link, struct principal principal, struct report *report)
{
    const struct principal given = principal;
    const double *m = given.moments;
    double largest = fmax(m[0], fmax(m[1], m[2])), smallest = fmin(m[0], fmin(m[1], m[2]));
    double extents[3];
    for (int i = 0; i < 3; i++)
        extents[i] = (m[(i + 1) % 3] + m[(i + 2) % 3] - m[i]) / 2;
    double thinnest = fmin(extents[0], fmin(extents[1], extents[2]));

    /* A flat plate meets the inequality exactly. If it is tilted it needs a margin, since an engine
     * rounds when it diagonalises the tensor. */
    bool diagonal = link->inertia.xy == 0 && link->inertia.xz == 0 && link->inertia.yz == 0;
    if (smallest >= LEAST_MOMENT && thinnest >= (diagonal ? 0 : 1e-9 * largest))
        return;
    for (int i = 0; i < 3; i++)
        extents[i] = fmax(extents[i], fmax(1e-6 * largest, LEAST_MOMENT));
    for (int i = 0; i < 3; i++)
        principal.moments[i] = extents[(i + 1) % 3] + extents[(i + 2) % 3];
    link->inertia = tensor_from_principal(&principal);

    if (smallest > 0 && thinnest > -1e-5 * largest)
        return; /* no more than the rounding of a printed number */
    report_warning(report, link->place,
                   "link '%s' has principal moments of inertia %s %s %s, which %s; using %s %s %s",
                   link->name, NUMBER(m[0]), NUMBER(m[1]), NUMBER(m[2]),
                   smallest > 0 ? "break the triangle inequality" : "are not all positive",
                   NUMBER(principal.moments[0]), NUMBER(principal.moments[1]),
                   NUMBER(principal.moments[2]));
}

static void repair_link(struct link *link, struct report *report)
{
    if (link->mass < LEAST_MASS) {
        link->mass = 0;
        link->inertia = (struct tensor){0};
        return;
    }
    struct principal principal = tensor_to_principal(link->inertia);
    const double *m = principal.moments;
    if (fmax(m[0], fmax(m[1], m[2])) < LEAST_MOMENT) {
        report_warning(report, link->place, "link '%s' has mass but no inertia; using that of %s",
                       link->name, link->collision_count ? "its collision shapes" : "a small ball");
        struct solid solid = solid_of_link(link);
        link->inertia = tensor_scale(solid.inertia, link->mass / solid.volume);
        principal = tensor_to_principal(link->inertia);
    }
    repair_moments(link, principal, report);
}

/* For each link, the topmost one that it is welded to; NONE if that is a fixed base. */
static size_t *find_bodies(const struct model *model, struct arena *arena)
{
    size_t *bodies = ARENA_NEW(arena, size_t, model->link_count);
    for (size_t i = 0; i < model->link_count; i++) {
        size_t body = model_body_of(model, i);
        bodies[i] = body == model->order[0] && model->base != BASE_FREE ? NONE : body;
    }
    return bodies;
}

static void set_masses_from_shapes(struct model *model, const size_t *bodies, struct report *report)
{
    for (size_t i = 0; i < model->link_count; i++) {
        struct link *link = &model->links[i];
        double volume = solid_of_shapes(link->collisions, link->collision_count).volume;
        if (bodies[i] != NONE && volume > 0)
            link_set_mass(link, WATER_DENSITY * volume);
    }
    if (model_mass(model) > 0)
        report_warning(report, model->place,
                       "no link of '%s' has any mass; taking the collision shapes of those that "
                       "move to be as dense as water, %g kg in all",
                       model->name, model_mass(model));
}

/* Fills either the ordinary links or the twins. Twins come second, since most get their mass from a
 * link that has just been filled. */
static void fill_massless_bodies(struct model *model, const size_t *bodies, bool twins,
                                 struct arena *arena, struct report *report)
{
    bool *has_mass = ARENA_NEW(arena, bool, model->link_count);
    for (size_t i = 0; i < model->link_count; i++)
        if (bodies[i] != NONE && model->links[i].mass > 0)
            has_mass[bodies[i]] = true;
    size_t count = 0;
    for (size_t i = 0; i < model->link_count; i++) {
        has_mass[i] |= model->links[i].twin != twins;
        count += bodies[i] == i && !has_mass[i];
    }
    if (count == 0)
        return;

    double total = model_mass(model), share = FILLER_FRACTION * total / (double)count;
    double mass = total > 0 ? fmax(fmin(share, FILLER_MOST_MASS), 1e-9) : UNKNOWN_MASS;
    for (size_t i = 0; i < model->link_count; i++) {
        struct link *link = &model->links[i];
        if (bodies[i] != i || has_mass[i])
            continue;
        link->mass = mass;
        link->inertia = tensor_of_ball(mass, FILLER_RADIUS);
        if (!link->hidden)
            report_warning(report, link->place, "link '%s' moves but has no mass; giving it %s kg",
                           link->name, NUMBER(mass));
    }
}

void model_mend_inertia(struct model *model, struct report *report)
{
    struct arena scratch = {0};
    const size_t *bodies = find_bodies(model, &scratch);
    if (model_mass(model) == 0)
        set_masses_from_shapes(model, bodies, report);
    for (size_t i = 0; i < model->link_count; i++)
        if (!model->links[i].twin)
            repair_link(&model->links[i], report);
    fill_massless_bodies(model, bodies, false, &scratch, report);
    model_match_twins(model);
    fill_massless_bodies(model, bodies, true, &scratch, report);
    arena_free(&scratch);
}
