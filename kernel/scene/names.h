/* Finds the parts of a model that a scene's keys name, without a search of all for each key. */
#ifndef YOKE_SCENE_NAMES_H
#define YOKE_SCENE_NAMES_H

#include "kernel/scene/keys.h"
#include "shm/base/table.h"

/* Of what is not hidden. */
struct names {
    const struct model *model;
    struct table links, joints, axes;
    struct arena arena;
};

/* Free its arena afterwards. */
struct names names_of(struct model *model);

/* The indices from `first` up to `end`. */
struct span {
    size_t first, end;
};

/* Which links, joints or axes a key may match: all if it is a pattern, or else one or none. A joint
 * goes by the names of its axes too. */
struct span links_to_try(const struct names *names, const char *key);
struct span joints_to_try(const struct names *names, const char *key);
struct span axes_to_try(const struct names *names, const char *key);

/* The axis that the entry's key names, or NONE with an error. */
size_t find_named_axis(struct loader *loader, const struct entry *entry, const struct names *names);

/* Also an error if it only follows another. */
size_t find_independent_axis(struct loader *loader, const struct entry *entry,
                             const struct names *names);

typedef int named_entry_reader(struct loader *loader, const struct entry *entry,
                               struct model *model, const struct names *names);

/* Reads each entry of a map whose keys are about the model's parts. */
int read_named_entries(struct loader *loader, const struct entry *map, struct model *model,
                       named_entry_reader *read);

#endif
