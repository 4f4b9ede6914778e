/* An object's `parent`: the link of another object that it is mounted on. */
#include <string.h>

#include "kernel/model/mounting.h"
#include "kernel/scene/readers.h"

size_t find_parent_object(struct loader *loader, const struct entry *parent,
                          const struct world *world)
{
    const char *name;
    if (read_text(loader, parent, &name) < 0)
        return NONE;
    struct report lookup = {0};
    size_t index = world_find_model(world, name, strcspn(name, "/"), &lookup);
    if (index == NONE)
        report_keep(loader->report, parent->place, "'parent' is OBJECT or OBJECT/LINK, and %s",
                    lookup.error);
    return index;
}

/* A model that a saved world has mounted stays so, unless it gets another `parent`. */
static int refuse_placement(struct loader *loader, const struct entry *entry,
                            const struct model *model)
{
    static const char *const keys[] = {"base", "position", "rpy", "orientation", "twist"};
    for (size_t i = 0; model->mounting.parent && i < COUNT_OF(keys); i++)
        if (entry_find(entry, keys[i]))
            return report_error(loader->report, entry_find(entry, keys[i])->place,
                                "the world has '%s' mounted on '%s'; take out '%s', or give it a "
                                "'parent' too",
                                model->name, model->mounting.parent, keys[i]);
    return 0;
}

int read_mounting(struct loader *loader, const struct entry *entry, const struct object_ref *target)
{
    const struct entry *given = entry_find(entry, "parent");
    const struct world *world = &target->scene->world;
    struct model *model = target->model;
    if (!given)
        return refuse_placement(loader, entry, model);
    size_t index = find_parent_object(loader, given, world);
    if (index == NONE || refuse_both(loader, entry, "parent", "base") < 0 ||
        refuse_both(loader, entry, "parent", "twist") < 0)
        return -1;
    const struct model *parent = &world->models[index];
    if (world_is_or_bears(world, (size_t)(model - world->models), index))
        return report_error(loader->report, given->place,
                            "'%s' would be mounted on itself; name another object", model->name);
    const char *slash = strchr(given->value->text, '/');
    struct site site =
        model_find_site(parent, slash ? slash + 1 : NULL, given->place, loader->report);
    if (site.link == NONE)
        return -1;
    model->mounting =
        (struct model_mounting){parent->name, site.link, site_to_link(&site, model->pose)};
    bool stands = parent->base == BASE_FIXED && site.link == parent->order[0] &&
                  (!model->native || model->base == BASE_FIXED);
    model->base = stands ? BASE_FIXED : BASE_FREE;
    return 0;
}
