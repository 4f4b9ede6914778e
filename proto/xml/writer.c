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
    const char *refused; /* the first value that XML cannot hold, or NULL */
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

const char *xml_writer_finish(struct xml_writer *writer, struct report *report)
{
    check(xmlTextWriterEndDocument(writer->out));
    xmlFreeTextWriter(writer->out);
    const char *text = arena_text(writer->arena, (const char *)xmlBufferContent(writer->buffer));
    xmlBufferFree(writer->buffer);
    arena_free(&writer->scratch);
    if (!writer->refused)
        return text;
    report_keep(
        report, NOWHERE,
        "XML cannot hold '%s'; use a name in UTF-8 without control characters, U+FFFE or U+FFFF",
        writer->refused);
    return NULL;
}

/* XML 1.0 has no way to write malformed UTF-8, U+FFFE, U+FFFF, or a character below the space other
 * than a tab or a line end (section 2.2). To replace them could make two names equal. */
static bool can_hold(const char *text)
{
    for (size_t size; *text; text += size) {
        size = text_character_size(text);
        if (!size || ((unsigned char)*text < ' ' && !strchr("\t\n\r", *text)) ||
            !strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3))
            return false;
    }
    return true;
}

static const xmlChar *checked(struct xml_writer *writer, const char *text)
{
    if (can_hold(text))
        return (const xmlChar *)text;
    if (!writer->refused)
        writer->refused = arena_text(writer->arena, text);
    return (const xmlChar *)"";
}

void xml_add_attribute(struct xml_writer *writer, const char *name, const char *value)
{
    if (value)
        check(xmlTextWriterWriteAttribute(writer->out, (const xmlChar *)name,
                                          checked(writer, value)));
}

void xml_add_text(struct xml_writer *writer, const char *text)
{
    if (text)
        check(xmlTextWriterWriteString(writer->out, checked(writer, text)));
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
    xml_add_text(writer, text);
    xml_close(writer);
}

void xml_close(struct xml_writer *writer)
{
    close_down_to(writer, current_depth(writer) - 1);
}
