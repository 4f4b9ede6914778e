/* A scene's `limits`: the room that is set aside for processes, history and later additions. */
#include "kernel/scene/readers.h"

enum { FEWEST_PARTICIPANTS = 2, DEFAULT_PARTICIPANTS = 64, MOST_PARTICIPANTS = 1024 };
enum { DEFAULT_SPARE_VALUES = 65536, MOST_SPARE_VALUES = 1 << 22 };
enum { MEGABYTE = 1 << 20, DEFAULT_SPARE_MEGABYTES = 64, MOST_SPARE_MEGABYTES = 1024 };
enum { DEFAULT_HISTORY_MEGABYTES = 64, MOST_HISTORY_MEGABYTES = 4096 };
enum { DEFAULT_IMAGE_MEGABYTES = 256 };

void set_default_limits(struct scene *scene)
{
    scene->most_participants = DEFAULT_PARTICIPANTS;
    scene->spare_values = DEFAULT_SPARE_VALUES;
    scene->spare_geometry = (size_t)DEFAULT_SPARE_MEGABYTES * MEGABYTE;
    scene->history_bytes = (size_t)DEFAULT_HISTORY_MEGABYTES * MEGABYTE;
    scene->spare_images = (size_t)DEFAULT_IMAGE_MEGABYTES * MEGABYTE;
}

static int read_participants(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, FEWEST_PARTICIPANTS, MOST_PARTICIPANTS, to);
}

static int read_spare_values(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 0, MOST_SPARE_VALUES, to);
}

static int read_megabytes(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_count(loader, entry, 0, MOST_SPARE_MEGABYTES, to) < 0)
        return -1;
    *(size_t *)to *= MEGABYTE;
    return 0;
}

static int read_history(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_count(loader, entry, 0, MOST_HISTORY_MEGABYTES, to) < 0)
        return -1;
    *(size_t *)to *= MEGABYTE;
    return 0;
}

const struct key LIMITS_KEYS[] = {
    {"participants", read_participants, offsetof(struct scene, most_participants),
     DOC("whole number from 2 to 1024", "`64`", "How many processes can be attached at once.")},
    {"values", read_spare_values, offsetof(struct scene, spare_values),
     DOC("whole number from 0 to 4194304", "`65536`",
         "How many numbers a frame can gain at run time; a link takes 13.")},
    {"history", read_history, offsetof(struct scene, history_bytes),
     DOC("whole number from 0 to 4096", "`64`", "The megabytes that are kept for rewinding.")},
    {"geometry", read_megabytes, offsetof(struct scene, spare_geometry),
     DOC("whole number from 0 to 1024", "`64`",
         "The megabytes of meshes and textures that can be added at run time.")},
    {"images", read_megabytes, offsetof(struct scene, spare_images),
     DOC("whole number from 0 to 1024", "`256`",
         "The megabytes of images and point clouds that can be added at run time.")},
    {0},
};

int read_limits(struct loader *loader, const struct entry *entry, void *scene)
{
    return read_keys(loader, entry, LIMITS_KEYS, scene);
}
