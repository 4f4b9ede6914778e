/* What a scene changes in a model's links. */
#include "kernel/model/inertia.h"
#include "kernel/scene/readers.h"
#include "shm/base/text.h"

static int read_link_mass(struct loader *loader, const struct entry *entry, void *link)
{
    double mass;
    if (read_not_negative(loader, entry, &mass) < 0)
        return -1;
    link_set_mass(link, mass);
    return 0;
}

static int read_link_inertia(struct loader *loader, const struct entry *entry, void *to)
{
    struct link *link = to;
    double given[6] = {0};
    if (read_numbers(loader, entry, read_number, entry->value->count == 3 ? 3 : 6,
                     "[xx, yy, zz] or [xx, yy, zz, xy, xz, yz]", given) < 0)
        return -1;
    if (given[0] <= 0 || given[1] <= 0 || given[2] <= 0)
        return wrong_value(loader, entry, "moments xx, yy and zz above 0");
    if (link->mass == 0)
        return report_error(loader->report, entry->place,
                            "the link '%s' has no mass; give it a 'mass' too", link->name);
    struct tensor whole = {given[0], given[1], given[2], given[3], given[4], given[5]};
    link->inertia = tensor_scale(whole, 1 / (double)(link->twin_count + 1));
    return 0;
}

const struct key LINK_KEYS[] = {
    {"mass", read_link_mass,
     DOC("number from 0", "the file's", "The mass in kg; the inertia is scaled in proportion.")},
    {"center", read_vector, offsetof(struct link, center),
     DOC("list of 3 numbers", "the file's", "The centre of mass, in the link's frame.")},
    {"inertia", read_link_inertia,
     DOC("list of 3 numbers or list of 6 numbers", "the file's",
         "`[xx, yy, zz]` or `[xx, yy, zz, xy, xz, yz]` in kg m², about the centre of mass and in "
         "the link's axes.")},
    {"self_collide", DOC("boolean", "the object's",
                         "Whether it collides with the object's other links; two links collide if "
                         "either says so.")},
    {0},
};

int read_link_contacts(struct loader *loader, const struct entry *map, struct model *model,
                       size_t link)
{
    const struct entry *self_collide = entry_find(map, "self_collide");
    bool collides;
    if (self_collide && read_switch(loader, self_collide, &collides) < 0)
        return -1;
    if (self_collide)
        model_set_self_collide(model, link, collides);
    return read_link_surface(loader, map, model, &model->links[link]);
}

static int override_links(struct loader *loader, const struct entry *entry, struct model *model,
                          const struct names *names)
{
    bool matched = false;
    struct span span = links_to_try(names, entry->key);
    if (check_surface_keys(loader, entry, LINK_KEYS) < 0 ||
        (model->native && refuse_native_contact_keys(loader, entry) < 0))
        return -1;
    for (size_t i = span.first; i < span.end; i++) {
        if (model->links[i].hidden || !pattern_matches(entry->key, model->links[i].name))
            continue;
        matched = true;
        if (read_known_keys(loader, entry, LINK_KEYS, &model->links[i]) < 0 ||
            read_link_contacts(loader, entry, model, i) < 0)
            return -1;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->link_count; i++)
        if (!model->links[i].hidden)
            hint_offer(&hint, model->links[i].name);
    return report_error(loader->report, entry->place, "'%.80s' matches no link of '%s'; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_link_overrides(struct loader *loader, const struct entry *entry, void *to)
{
    return read_named_entries(loader, entry, to, override_links);
}
