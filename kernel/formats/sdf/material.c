/* <material>: colours, textures, and the Ogre scripts of Gazebo Classic. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/sdf/sdf.h"
#include "shm/base/number.h"

enum { MOST_SCRIPT_MEBIBYTES = 1, MOST_SCRIPT_MEBIBYTES_IN_ALL = 256, MOST_URIS = 8 };

/* What a script says of one material. */
struct script_material {
    bool found;
    struct xml diffuse; /* its text is NULL if there is none */
    const char *image;
    const char *script;
};

/* Takes the first colour and texture between "material NAME" and the next material. */
static void scan_script(char *text, const char *name, struct script_material *material,
                        struct arena *arena)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest, *keyword = strtok_r(line, " \t\r{}", &rest);
        if (keyword && !strcmp(keyword, "material")) {
            if (material->found)
                return;
            const char *declared = strtok_r(NULL, " \t\r{:", &rest);
            material->found = declared && !strcmp(declared, name);
        } else if (keyword && material->found && !material->image && !strcmp(keyword, "texture")) {
            const char *image = strtok_r(NULL, " \t\r}", &rest);
            material->image = image ? arena_text(arena, image) : NULL;
        } else if (keyword && material->found && !material->diffuse.text &&
                   !strcmp(keyword, "diffuse")) {
            material->diffuse.text = arena_text(arena, rest);
        }
    }
}

static void try_script(struct sdf *sdf, const char *path, const char *name,
                       struct script_material *material)
{
    struct arena scratch = {0};
    struct report ignored = {0};
    char *text;
    size_t size;
    if (!material->found && sdf->script_bytes >> 20 < MOST_SCRIPT_MEBIBYTES_IN_ALL &&
        file_read(path, MOST_SCRIPT_MEBIBYTES, NOWHERE, &text, &size, &scratch, &ignored) == 0) {
        sdf->script_bytes += size + PATH_MAX; /* so that empty files count too */
        scan_script(text, name, material, &sdf->scratch);
        material->script = arena_text(sdf->loader->arena, path);
        if (material->found)
            loader_keep(sdf->loader, path, text, size);
    }
    arena_free(&scratch);
}

/* Each <uri> is a script, or a folder of scripts or of images. */
static void read_script(struct sdf *sdf, const struct xml *script, const char *name,
                        struct geometry *geometry)
{
    struct words paths = {0};
    struct script_material material = {.diffuse = {.name = "diffuse"}};
    for (const struct xml *uri = xml_child(script, "uri"); uri && paths.count < MOST_URIS;
         uri = xml_next(uri)) {
        const char *path = uri_find(sdf->loader, uri->text, uri->place, URI_INCLUDED);
        if (!path)
            continue;
        words_add(&sdf->scratch, &paths, path);
        try_script(sdf, path, name, &material);
        struct arena scratch = {0};
        struct words files = file_list(path, &scratch);
        for (size_t i = 0; i < files.count; i++)
            if (file_has_extension(files.items[i], "material"))
                try_script(sdf, arena_format(&scratch, "%s/%s", path, files.items[i]), name,
                           &material);
        arena_free(&scratch);
    }
    sdf->report->error[0] = '\0';
    if (!material.found)
        return;
    material.diffuse.place = (struct place){material.script, 0};
    if (material.diffuse.text && !material.image)
        geometry_read_color(geometry, &material.diffuse, NULL);
    const char *image = material.image;
    for (size_t i = 0; material.image && i < paths.count; i++) {
        const char *path = arena_format(&sdf->scratch, "%s/%s", paths.items[i], material.image);
        if (access(path, F_OK) == 0)
            image = file_absolute_path(path, &sdf->scratch);
    }
    if (image)
        geometry->texture = texture_find_or_warn(sdf->loader, image, material.diffuse.place);
}

void sdf_read_material(struct sdf *sdf, const struct xml *visual, struct geometry *geometry)
{
    const struct xml *material = xml_child(visual, "material"), *pbr = xml_child(material, "pbr");
    const struct xml *script = xml_child(material, "script"), *name = xml_child(script, "name");
    const struct xml *diffuse = xml_child(material, "diffuse");
    const struct xml *workflow = xml_child(pbr, xml_child(pbr, "metal") ? "metal" : "specular");
    const struct xml *image = xml_child(workflow, "albedo_map");
    if (name && gazebo_stock_color(name->text, geometry->color))
        geometry->has_color = true;
    else if (name && !image && strncmp(name->text, "Gazebo/", strlen("Gazebo/")) != 0)
        read_script(sdf, script, name->text, geometry);
    if (diffuse || (!geometry->has_color && !geometry->texture && !image))
        geometry_read_color(geometry, diffuse ? diffuse : xml_child(material, "ambient"), NULL);
    if (image && *image->text)
        geometry->texture = texture_find_or_warn(sdf->loader, image->text, image->place);

    double value;
    if (number_parse(xml_text(visual, "transparency", ""), &value))
        geometry->transparency = fmin(fmax(value, 0), 1);
    if (number_parse(xml_text(material, "yoke:texture_size", ""), &value))
        geometry->texture_size = fmax(value, 0);
}
