/* Lets a program refuse to overwrite one of the files that the world was loaded from. */
#ifndef YOKE_BASE_SOURCES_H
#define YOKE_BASE_SOURCES_H

#include <sys/stat.h>

#include "shm/yoke.h"

#define IS_A_SOURCE "'%s' is a part of the scene; name another file"

/* Compares inodes, so that it also sees through links. */
static inline bool is_source(const yoke_world_info *world, const char *path)
{
    struct stat target, source;
    if (stat(path, &target) < 0)
        return false;
    for (size_t i = 0; i < world->file_count; i++)
        if (stat(world->files[i], &source) == 0 && source.st_dev == target.st_dev &&
            source.st_ino == target.st_ino)
            return true;
    return false;
}

#endif
