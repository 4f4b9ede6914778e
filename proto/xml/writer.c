#include "proto/xml/writer.h"

#include <libxml/xmlwriter.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/text.h"

enum { MOST_DEPTH = 16 };

struct xml_writer {
    xmlBuffer *buffer;
    xmlTextWriter *out;
    struct arena *arena, scratch;
    const char *open[MOST_DEPTH]; /* the name of each that a path opened; NULL for the others */
    size_t depth;
};

static void check(int status)
{
    if (status < 0)
        abort();
}

struct xml_writer *xml_writer_start(struct arena *arena)
{
    struct xml_writer *writer = ARENA_NEW(arena, struct xml_writer, 1);
    writer->arena = arena;
    writer->buffer = xmlBufferCreate();
    xmlBufferSetAllocationScheme(writer->buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    writer->out = xmlNewTextWriterMemory(writer->buffer, 0);
    check(xmlTextWriterSetIndent(writer->out, 1));
    check(xmlTextWriterSetIndentString(writer->out, (const xmlChar *)"  "));
    check(xmlTextWriterStartDocument(writer->out, NULL, "UTF-8", NULL));
    return writer;
}

const char *xml_writer_finish(struct xml_writer *writer)
{
    check(xmlTextWriterEndDocument(writer->out));
    xmlFreeTextWriter(writer->out);
    const char *text = arena_text(writer->arena, (const char *)xmlBufferContent(writer->buffer));
    xmlBufferFree(writer->buffer);
    arena_free(&writer->scratch);
    return text;
}

/* XML cannot hold control characters or malformed UTF-8, so they become '?'. */
static const xmlChar *printable(struct xml_writer *writer, const char *text)
{
    char *copy = arena_text(&writer->scratch, text);
    text_make_printable(copy);
    return (const xmlChar *)copy;
}

void xml_add_attribute(struct xml_writer *writer, const char *name, const char *value)
{
    if (value)
        check(xmlTextWriterWriteAttribute(writer->out, (const xmlChar *)name,
                                          printable(writer, value)));
}

static void close_down_to(struct xml_writer *writer, size_t depth)
{
    for (; writer->depth > depth; writer->depth--)
        check(xmlTextWriterEndElement(writer->out));
}

/* The depth inside the innermost element that xml_open has opened. */
static size_t current_depth(const struct xml_writer *writer)
{
    size_t depth = writer->depth;
    while (depth > 0 && writer->open[depth - 1])
        depth--;
    return depth;
}

static void start_element(struct xml_writer *writer, const char *path, va_list attributes)
{
    char *rest = arena_text(&writer->scratch, path);
    for (size_t depth = current_depth(writer); rest; depth++) {
        const char *name = strsep(&rest, "/");
        if (rest && depth < writer->depth && !strcmp(writer->open[depth], name))
            continue;
        close_down_to(writer, depth);
        check(depth < MOST_DEPTH ? xmlTextWriterStartElement(writer->out, BAD_CAST name) : -1);
        writer->open[writer->depth++] = rest ? name : NULL;
    }
    for (const char *name; (name = va_arg(attributes, const char *));)
        xml_add_attribute(writer, name, va_arg(attributes, const char *));
}

void xml_open(struct xml_writer *writer, const char *element, ...)
{
    va_list attributes;
    va_start(attributes, element);
    start_element(writer, element, attributes);
    va_end(attributes);
}

void xml_leaf(struct xml_writer *writer, const char *element, const char *text, ...)
{
    va_list attributes;
    va_start(attributes, text);
    start_element(writer, element, attributes);
    va_end(attributes);
    if (text)
        check(xmlTextWriterWriteString(writer->out, printable(writer, text)));
    xml_close(writer);
}

void xml_close(struct xml_writer *writer)
{
    close_down_to(writer, current_depth(writer) - 1);
}
