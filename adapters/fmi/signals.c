#include "adapters/fmi/signals.h"

#include <string.h>

#include "shm/base/text.h"

int find_span(yoke_client *client, const char *name, struct span *span, struct arena *arena)
{
    char *path = arena_text(arena, name);
    const char *label = text_cut_label(path);
    int index = yoke_find(client, path, &span->signal);
    if (index < 0 || (label && (index = yoke_index(client, span->signal, label)) < 0))
        return index;
    span->first = (size_t)index;
    span->count = label ? 1 : yoke_size(client, span->signal);
    return YOKE_OK;
}

const yoke_group_info *find_group(const yoke_client *client, yoke_signal signal, size_t element,
                                  size_t *index)
{
    const yoke_group_info *group;
    for (size_t g = 0; (group = yoke_group_at(client, g)); g++)
        if (!memcmp(&group->control, &signal, sizeof signal))
            for (*index = 0; *index < group->count; ++*index)
                if (group->elements[*index] == element)
                    return group;
    return NULL;
}

bool is_group_of_fmu(const yoke_group_info *group, const char *fmu)
{
    size_t length = strcspn(group->name, "/");
    return strlen(fmu) == length && !strncmp(group->name, fmu, length);
}
