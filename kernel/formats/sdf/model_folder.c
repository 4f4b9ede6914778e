/* Models kept as folders, with a model.config. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/sdf/sdf.h"

enum { NEWEST_VERSION = 11 };

/* Higher is better: the newest version that Yoke knows, else the oldest that it does not. */
static long rank_of(const struct xml *sdf)
{
    const char *version = xml_attribute(sdf, "version");
    long minor = version && !strncmp(version, "1.", 2) ? strtol(version + 2, NULL, 10) : 0;
    return minor <= NEWEST_VERSION ? minor : -minor;
}

static const char *read_config(struct loader *loader, const char *path, struct place wanted_at,
                               struct arena *scratch)
{
    const struct xml *root, *best = NULL;
    if (loader_read_xml(loader, path, wanted_at, &root, scratch) < 0)
        return NULL;
    for (const struct xml *sdf = xml_child(root, "sdf"); sdf; sdf = xml_next(sdf))
        if (*sdf->text && (!best || rank_of(sdf) > rank_of(best)))
            best = sdf;
    if (!best) {
        report_keep(loader->report, root->place,
                    "this names no model file; add <sdf version=\"1.11\">model.sdf</sdf>");
        return NULL;
    }
    return arena_format(loader->arena, "%s/%s", file_folder(path, scratch), best->text);
}

const char *sdf_find_file(struct loader *loader, const char *uri, struct place wanted_at,
                          enum uri_search leniency)
{
    const char *path = uri_find(loader, uri, wanted_at, leniency);
    if (!path) {
        report_keep(loader->report, wanted_at, "%s", loader->report->error);
        return NULL;
    }
    if (file_is_folder(path)) {
        const char *config = arena_format(loader->arena, "%s/model.config", path);
        const char *plain = arena_format(loader->arena, "%s/model.sdf", path);
        if (access(config, F_OK) < 0 && access(plain, F_OK) < 0) {
            report_keep(loader->report, wanted_at,
                        "cannot read '%s': it is a folder without a model.config; name a file",
                        path);
            return NULL;
        }
        path = access(config, F_OK) == 0 ? config : plain;
    }
    if (strcmp(basename(path), "model.config") != 0)
        return path;
    struct arena scratch = {0};
    path = read_config(loader, path, wanted_at, &scratch);
    arena_free(&scratch);
    return path;
}
