/* Notes which properties commands have set. A snapshot holds those, and leaves the rest to the
 * scene.
 *
 * Only paths are noted, so the list stays short however often they are set. Each names a single
 * link, joint or control, which keeps its meaning when the scene gains or reorders others. */
#include "kernel/commands/properties.h"

void changes_note(struct draft *draft, struct owner *owner, const char *path)
{
    const char **lines = owner ? &owner->changes : &draft->changes;
    size_t length = strlen(path);
    for (const char *line = *lines; line && *line; line = strchr(line, '\n') + 1)
        if (!strncmp(line, path, length) && line[length] == '\n')
            return;
    *lines = arena_format(&draft->arena, "%s%s\n", *lines ? *lines : "", path);
}

void changes_note_target(const struct target *target)
{
    const struct property *property = target->property;
    const struct model *model = target->model;
    struct arena *arena = &target->request->arena;
    struct draft *draft = target->draft;
    struct owner *owner = property->scopes == OF_WORLD ? NULL : &draft->owners[target->object];
    bool of_axes = property->scopes == OF_AXES;
    if (property->is_state)
        return;
    if (owner && (of_axes || property->scopes == OF_CONTROLS)) {
        for (size_t i = target->first; i < target->first + target->count; i++)
            changes_note(
                draft, owner,
                arena_format(arena, "%s/%s[%s]", owner->name, property->name,
                             of_axes ? model->axes[i].name : controls_of(target)[i].label));
    } else if (owner && property->scopes & OF_LINK && target->link == NONE) {
        for (size_t i = 0; i < model->link_count; i++)
            if (!model->links[i].hidden)
                changes_note(draft, owner,
                             arena_format(arena, "%s/links/%s/%s", owner->name,
                                          model->links[i].name, property->name));
    } else {
        changes_note(draft, owner, target->path);
    }
}
