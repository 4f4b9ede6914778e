/* <experimental:params>, by which an <include> changes the model that it brings in. The file's own
 * tree is shared by every include of it, so each element on the way to a change is copied. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"

static const char *const ACTIONS[] = {"add", "modify", "remove", "replace"};
enum action { ADD, MODIFY, REMOVE, REPLACE, UNKNOWN };

static enum action action_of(const struct xml *change, enum action inherited)
{
    const char *name = xml_attribute(change, "action");
    enum action action = name ? ADD : inherited;
    while (name && action < UNKNOWN && strcmp(name, ACTIONS[action]) != 0)
        action++;
    return action;
}

static struct xml *copy_of(struct sdf *sdf, const struct xml *element)
{
    sdf->element_count++;
    return arena_copy(&sdf->scratch, element, 1, sizeof *element);
}

/* A copy of `parent` with `new` in place of its child `old`. Either may be NULL. */
static const struct xml *replace_child(struct sdf *sdf, const struct xml *parent,
                                       const struct xml *old, const struct xml *new)
{
    struct xml *copy = copy_of(sdf, parent);
    const struct xml **link = &copy->first_child;
    while (*link != old) {
        struct xml *kept = copy_of(sdf, *link);
        *link = kept;
        link = &kept->next;
    }
    *link = old ? old->next : NULL;
    if (new) {
        struct xml *added = copy_of(sdf, new);
        added->next = *link;
        *link = added;
    }
    return copy;
}

static void warn_not_applied(struct sdf *sdf, const struct xml *change)
{
    loader_warn_once(sdf->loader, change->place,
                     "this change to a <%.100s> is not applied; it needs an element that exists, "
                     "and an action of add, modify, remove or replace",
                     change->name);
}

static const struct xml *find_matching_child(const struct xml *parent, const struct xml *change)
{
    const char *name = xml_attribute(change, "name");
    for (const struct xml *child = parent->first_child; name && child; child = child->next)
        if (xml_is(child, change->name) && xml_attribute_is(child, "name", name))
            return child;
    return xml_child(parent, change->name);
}

/* A copy of `old` with the change's attributes in front, where they hide any of the same name. */
static struct xml *with_attributes(struct sdf *sdf, const struct xml *old, const struct xml *change)
{
    struct xml *copy = copy_of(sdf, old);
    size_t count = change->attribute_count;
    copy->attribute_count += count;
    sdf->element_count += copy->attribute_count;
    copy->attributes = ARENA_NEW(&sdf->scratch, struct xml_attribute, copy->attribute_count);
    for (size_t i = 0; i < copy->attribute_count; i++)
        copy->attributes[i] = i < count ? change->attributes[i] : old->attributes[i - count];
    return copy;
}

/* Returns `parent` as it is once its child `old`, which may be NULL, has had this change. */
static const struct xml *apply(struct sdf *sdf, const struct xml *parent, const struct xml *old,
                               const struct xml *change, enum action action)
{
    if (sdf->element_count > SDF_MOST_ELEMENTS)
        return parent;
    if (action == ADD || (action == MODIFY && !old && !xml_attribute(change, "element_id")))
        return replace_child(sdf, parent, NULL, change);
    if (!old || (action == UNKNOWN && !change->first_child)) {
        warn_not_applied(sdf, change);
        return parent;
    }
    if (action == REMOVE && !change->first_child)
        return replace_child(sdf, parent, old, NULL);
    struct xml *copy = with_attributes(sdf, old, change);
    if (action == REPLACE || *change->text) {
        copy->text = change->text;
        copy->place = change->place;
    }
    if (action == REPLACE) {
        copy->first_child = change->first_child;
        return replace_child(sdf, parent, old, copy);
    }
    const struct xml *result = copy;
    for (const struct xml *child = change->first_child; child; child = child->next)
        result =
            apply(sdf, result, find_matching_child(result, child), child, action_of(child, action));
    return replace_child(sdf, parent, old, result);
}

/* `path` names the element to change, or the one to add to. */
static const struct xml *apply_at(struct sdf *sdf, const struct xml *parent, const char *path,
                                  const struct xml *change)
{
    enum action action = action_of(change, UNKNOWN);
    if (!*path)
        return apply(sdf, parent, NULL, change, action);
    for (const struct xml *child = parent->first_child; child; child = child->next) {
        const char *name = xml_attribute(child, "name");
        size_t length = name ? strlen(name) : 0;
        if (++sdf->element_count > SDF_MOST_ELEMENTS)
            return parent;
        if (!length || strncmp(path, name, length) != 0)
            continue;
        if (!path[length] && action != ADD && xml_is(child, change->name))
            return apply(sdf, parent, child, change, action);
        bool deeper = !strncmp(path + length, "::", 2);
        if (deeper || (!path[length] && action == ADD))
            return replace_child(sdf, parent, child,
                                 apply_at(sdf, child, path + length + (deeper ? 2 : 0), change));
    }
    warn_not_applied(sdf, change);
    return parent;
}

const struct xml *sdf_override(struct sdf *sdf, const struct xml *model, const struct xml *include)
{
    const struct xml *changes = xml_child(include, "experimental:params");
    for (const struct xml *change = xml_first(changes); change; change = change->next) {
        const char *path = xml_attribute(change, "element_id");
        model = apply_at(sdf, model, path ? path : "", change);
    }
    return model;
}
