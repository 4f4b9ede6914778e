/* Models kept as folders, with a model.config. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/sdf/sdf.h"
#include "kernel/formats/uri/uri.h"

enum { NEWEST_VERSION = 11 };

/* Higher is better: the newest version that Yoke knows, else the oldest that it does not. */
static long rank_of(const char *version)
{
    long minor = version && !strncmp(version, "1.", 2) ? strtol(version + 2, NULL, 10) : 0;
    return minor <= NEWEST_VERSION ? minor : -minor;
}

static const char *read_config(struct loader *loader, const char *path, struct place wanted_at,
                               struct arena *scratch)
{
    const struct xml *root, *best = NULL;
    if (loader_read_xml(loader, path, wanted_at, &root, scratch) < 0)
        return NULL;
    for (const struct xml *child = root->first_child; child; child = child->next)
        if (xml_is(child, "sdf") && *child->text &&
            (!best ||
             rank_of(xml_attribute(child, "version")) > rank_of(xml_attribute(best, "version"))))
            best = child;
    if (!best) {
        report_keep(loader->report, root->place,
                    "this names no model file; add <sdf version=\"1.11\">model.sdf</sdf>");
        return NULL;
    }
    return arena_format(loader->arena, "%s/%s", file_folder(path, scratch), best->text);
}

const char *sdf_file_in(struct loader *loader, const char *path, struct place wanted_at)
{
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

const char *sdf_find_include(struct loader *loader, const struct xml *uri)
{
    const char *path = uri_find(loader, uri->text, uri->place, URI_INCLUDED);
    if (path)
        return sdf_file_in(loader, path, uri->place);
    report_keep(loader->report, uri->place, "%s", loader->report->error);
    return NULL;
}
