#include "proto/xml/writer.h"

#include <libxml/xmlwriter.h>
#include <stdarg.h>
#include <stdlib.h>

#include "shm/base/text.h"

struct xml_writer {
    xmlBuffer *buffer;
    xmlTextWriter *out;
    struct arena *arena, scratch;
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

static void start_element(struct xml_writer *writer, const char *element, va_list attributes)
{
    check(xmlTextWriterStartElement(writer->out, (const xmlChar *)element));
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
    check(xmlTextWriterEndElement(writer->out));
}
