/* Writes a robot's file again as ROS's own tools take it: in UTF-8, with its xacro expanded, and
 * without the tags for Gazebo. */
#include <string.h>

#include "kernel/formats/urdf/urdf.h"
#include "kernel/formats/uri/uri.h"
#include "proto/xml/writer.h"

/* No element that ROS reads lies this deep. */
enum { DEEPEST = 8 };

/* Yoke also finds meshes beside the file and in workspaces that were never built, and RViz does
 * not. Only the name of a mesh in an installed package is good as it stands. */
static const char *mesh_uri(struct loader *loader, const struct xml *mesh, const char *uri,
                            struct arena *scratch)
{
    static const char scheme[] = "package://";
    struct report *report = loader->report;
    loader->report = &(struct report){0}; /* the reader of shapes has said what is wrong */
    const char *path = uri_find(loader, uri, mesh->place, URI_LENIENT);
    loader->report = report;
    if (!path || (!strncmp(uri, scheme, strlen(scheme)) &&
                  strstr(path, arena_format(scratch, "/share/%s", uri + strlen(scheme)))))
        return uri;
    return arena_format(scratch, "file://%s", loader_absolute_path(loader, path));
}

/* Names with a prefix are other programs' additions, whose namespaces are often not declared. */
static void write_element(struct loader *loader, struct xml_writer *writer,
                          const struct xml *element, int depth, struct arena *scratch)
{
    if (depth == DEEPEST || strchr(element->name, ':') || xml_is(element, "gazebo"))
        return;
    xml_open(writer, element->name, NULL);
    for (size_t i = 0; i < element->attribute_count; i++) {
        const struct xml_attribute *own = &element->attributes[i];
        bool is_mesh = xml_is(element, "mesh") && !strcmp(own->name, "filename");
        if (!strchr(own->name, ':'))
            xml_add_attribute(writer, own->name,
                              is_mesh ? mesh_uri(loader, element, own->value, scratch)
                                      : own->value);
    }
    if (*element->text && !element->first_child)
        xml_add_text(writer, element->text);
    for (const struct xml *child = element->first_child; child; child = child->next)
        write_element(loader, writer, child, depth + 1, scratch);
    xml_close(writer);
}

const char *urdf_describe(struct loader *loader, const struct xml *robot)
{
    struct arena scratch = {0};
    struct xml_writer *writer = xml_writer_start(&scratch);
    write_element(loader, writer, robot, 0, &scratch);
    const char *text = xml_writer_finish(writer, &(struct report){0});
    text = text ? arena_text(loader->arena, text) : NULL;
    arena_free(&scratch);
    return text;
}
