/* <material>: colours, textures, and the Ogre scripts of Gazebo Classic. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/sdf/sdf.h"
#include "shm/base/number.h"

enum { MOST_SCRIPT_MEBIBYTES = 1, MOST_SCRIPT_MEBIBYTES_IN_ALL = 256, MOST_URIS = 8 };

/* Gazebo's built-in materials, matched as a prefix of the name after "Gazebo/". Those that are
 * textures in Gazebo have about their mean colour here. */
static const struct {
    const char *name;
    float color[3];
} BUILT_IN_COLORS[] = {
    {"Black", {0, 0, 0}},
    {"FlatBlack", {0.1F, 0.1F, 0.1F}},
    {"White", {1, 1, 1}},
    {"DarkGr", {0.175F, 0.175F, 0.175F}},
    {"Red", {1, 0, 0}},
    {"Green", {0, 1, 0}},
    {"Blue", {0, 0, 1}},
    {"SkyBlue", {0.13F, 0.44F, 0.7F}},
    {"Yellow", {1, 1, 0}},
    {"ZincYellow", {0.97F, 0.95F, 0.21F}},
    {"DarkYellow", {0.7F, 0.7F, 0}},
    {"Purple", {1, 0, 1}},
    {"Turquoise", {0, 1, 1}},
    {"Orange", {1, 0.51F, 0.05F}},
    {"DarkOrange", {0.6F, 0.3F, 0}},
    {"Indigo", {0.33F, 0, 0.5F}},
    {"Gold", {0.8F, 0.65F, 0.12F}},
    {"Wood", {0.65F, 0.48F, 0.3F}},
    {"Bricks", {0.6F, 0.3F, 0.22F}},
    {"Grass", {0.3F, 0.45F, 0.18F}},
    {"Road", {0.3F, 0.3F, 0.3F}},
    {"Gr", {0.7F, 0.7F, 0.7F}},
};

static void use_built_in(const char *name, struct geometry *geometry)
{
    for (size_t i = 0; i < COUNT_OF(BUILT_IN_COLORS); i++) {
        if (strncmp(name, BUILT_IN_COLORS[i].name, strlen(BUILT_IN_COLORS[i].name)) != 0)
            continue;
        geometry->has_color = true;
        memcpy(geometry->color, BUILT_IN_COLORS[i].color, sizeof BUILT_IN_COLORS[i].color);
        geometry->color[3] = strstr(name, "Transparent") ? 0.5F : 1;
        return;
    }
}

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
    loader_note_file(sdf->loader, material.script);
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
    static const char built_in[] = "Gazebo/";
    const struct xml *material = xml_child(visual, "material"), *pbr = xml_child(material, "pbr");
    const struct xml *script = xml_child(material, "script"), *name = xml_child(script, "name");
    const struct xml *diffuse = xml_child(material, "diffuse");
    const struct xml *workflow = xml_child(pbr, xml_child(pbr, "metal") ? "metal" : "specular");
    const struct xml *image = xml_child(workflow, "albedo_map");
    if (name && !strncmp(name->text, built_in, strlen(built_in)))
        use_built_in(name->text + strlen(built_in), geometry);
    else if (name && !image)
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
