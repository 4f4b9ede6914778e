/* Finds the property, and the part of the world, that a path names. */
#include "kernel/commands/properties.h"
#include "shm/base/text.h"

/* NULL if there is none in these scopes; a hint is then offered those that are. */
static const struct property *find_property(const struct property *table, const char *name,
                                            unsigned scopes, struct hint *hint)
{
    for (const struct property *p = table; p->name; p++)
        if (p->scopes & scopes && !strcmp(p->name, name))
            return p;
    for (const struct property *p = table; hint && p->name; p++)
        if (p->scopes & scopes)
            hint_offer(hint, p->name);
    return NULL;
}

/* Narrows the target to one axis or control, unless the label is NULL. */
static int pick_elements(struct target *target, const char *label)
{
    const struct owner *owner = &target->draft->owners[target->object];
    bool of_axes = target->property->scopes == OF_AXES;
    target->count = label ? 1 : of_axes ? owner->shown_axis_count : owner->control_count;
    if (!label)
        return 0;
    target->request->error = YOKE_ERROR_NOT_FOUND;
    if (of_axes) {
        target->first = model_find_axis(target->model, label, NOWHERE, &target->request->report);
        return target->first == NONE ? -1 : 0;
    }
    for (; target->first < owner->control_count; target->first++)
        if (!strcmp(controls_of(target)[target->first].label, label))
            return 0;
    struct hint hint = {.wrong = label};
    for (size_t i = 0; i < owner->control_count; i++)
        hint_offer(&hint, controls_of(target)[i].label);
    return refuse(target->request, "'%s' has no control '%s'; %s", owner->name, label,
                  hint_text(&hint));
}

/* `name` is what follows the owner's name, and is cut up. */
static int resolve_within(struct target *target, const struct property *table, char *name)
{
    unsigned scopes = target->model ? OF_OBJECT | OF_AXES | OF_CONTROLS : OF_CONTROLS;
    char *last_slash = strrchr(name, '/'), *label = NULL;
    target->request->error = YOKE_ERROR_NOT_FOUND;
    if (target->model && !strncmp(name, "links/", 6) && last_slash >= name + 6) {
        *last_slash = '\0';
        target->link = model_find_link(target->model, name + 6, NOWHERE, &target->request->report);
        if (target->link == NONE)
            return -1;
        scopes = OF_LINK;
        name = last_slash + 1;
    } else if ((target->label = label = text_cut_label(name)) && strcmp(name, "keyframe") != 0) {
        scopes &= ~(unsigned)OF_OBJECT;
    }
    bool of_object = target->model && scopes != OF_LINK;
    if (of_object && (!strncmp(name, "sensors/", 8) || !strncmp(name, "devices/", 8)))
        return resolve_filter_key(target, name, label);
    if (of_object && !strncmp(name, "control/", 8))
        table = RESPONSE_PROPERTIES;
    struct hint hint = {.wrong = name};
    target->property = find_property(table, name, scopes, &hint);
    if (!target->property && label && target->model && find_property(table, name, OF_OBJECT, NULL))
        return refuse(target->request, "'%s' is set whole; leave out '[%s]'", name, label);
    if (!target->property)
        return refuse(target->request, "'%s' names no property; %s", target->path,
                      hint_text(&hint));
    target->count = target->property->size;
    return target->count ? 0 : pick_elements(target, label);
}

int target_resolve(struct target *target, const struct property *table)
{
    struct draft *draft = target->draft;
    struct world *world = &draft->scene.world;
    target->link = NONE;
    target->property = find_property(table, target->path, OF_WORLD, NULL);
    if (target->property && (world->has_ground || !strchr(target->path, '/'))) {
        target->count = target->property->size;
        return 0;
    }
    if (resolve_air_key(target))
        return 0;
    char *rest = arena_text(&target->request->arena, target->path), *name = strsep(&rest, "/");
    struct hint hint = {.wrong = name};
    for (target->object = 0; target->object < owner_count(&draft->scene); target->object++) {
        if (strcmp(draft->owners[target->object].name, name) != 0)
            continue;
        target->model = target->object < world->model_count ? &world->models[target->object] : NULL;
        int status = resolve_within(target, table, rest ? rest : name + strlen(name));
        target->request->error = status < 0 ? YOKE_ERROR_NOT_FOUND : YOKE_ERROR_INVALID;
        return status;
    }
    for (size_t i = 0; i < owner_count(&draft->scene); i++)
        hint_offer(&hint, draft->owners[i].name);
    if (!rest)
        find_property(table, "", OF_WORLD, &hint);
    bool is_of_air = !strcmp(name, "wind") || !strcmp(name, "atmosphere");
    if (!rest || is_of_air) {
        hint.wrong = target->path;
        offer_air_keys(&hint);
    }
    target->request->error = YOKE_ERROR_NOT_FOUND;
    return refuse(target->request, "'%s' names no %s; %s", target->path,
                  is_of_air ? "property" : "object", hint_text(&hint));
}
