#include "adapters/fmi/import/document.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

/* An element or an attribute takes up to 280 bytes, and a variable has about nine of them. */
enum { MOST_ITEMS = 2500000, MOST_ATTRIBUTES = 256, MOST_NAMES = 100000, DEEPEST = 128 };

struct reading {
    xmlParserCtxt *parser;
    const char *file, *bytes;
    size_t size, items;
    struct report *report;
    bool refused;
};

static struct reading *reading_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

static struct place place_of(const struct reading *reading)
{
    return (struct place){reading->file, xmlSAX2GetLineNumber(reading->parser)};
}

static bool exceeds(struct reading *reading, size_t count, int limit, const char *what)
{
    if (count > (size_t)limit && !reading->refused) {
        report_keep(reading->report, place_of(reading), "it has too many %s; the limit is %d", what,
                    limit);
        reading->refused = true;
    }
    return reading->refused;
}

/* libxml2 compares all the attributes of an element with one another before it hands over any, so
 * too many have to be noticed while it still gathers them. It keeps room for up to twice as many,
 * at five words each. Its table of names stops growing, and then gets slow. */
static int feed(void *context, char *to, int room)
{
    struct reading *reading = context;
    int gathered = reading->parser->maxatts / 16 + reading->parser->nsNr / 2;
    if (exceeds(reading, (size_t)gathered, MOST_ATTRIBUTES, "attributes in one element") ||
        exceeds(reading, (size_t)xmlDictSize(reading->parser->dict), MOST_NAMES,
                "different XML names"))
        return 0;
    size_t size = reading->size < (size_t)room ? reading->size : (size_t)room;
    memcpy(to, reading->bytes, size);
    reading->bytes += size;
    reading->size -= size;
    return (int)size;
}

static void begin_element(void *parser, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int default_count, const xmlChar **attributes)
{
    struct reading *reading = reading_of(parser);
    size_t own = (size_t)namespace_count + (size_t)attribute_count;
    if (exceeds(reading, own, MOST_ATTRIBUTES, "attributes in one element") ||
        exceeds(reading, (size_t)reading->parser->nodeNr + 1, DEEPEST, "levels of nesting") ||
        exceeds(reading, reading->items += 1 + own, MOST_ITEMS, "elements and attributes"))
        xmlStopParser(parser);
    else
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces,
                              attribute_count, default_count, attributes);
    xmlNode *node = reading->parser->node;
    if (node) { /* libxml2 would keep only 16 bits */
        node->line = (unsigned short)place_of(reading).line;
        node->extra = (unsigned short)(place_of(reading).line >> 16);
    }
}

/* Before any entity is declared, so that none is ever expanded. */
static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    struct reading *reading = reading_of(parser);
    (void)name, (void)public_id, (void)system_id;
    report_keep(reading->report, place_of(reading),
                "a model description has no DOCTYPE and no entities; export the FMU again");
    reading->refused = true;
    xmlStopParser(parser);
}

/* The first error names the cause; those that follow it are its consequences. */
static void note_error(void *context, const xmlError *error)
{
    struct reading *reading = context;
    if (error->level < XML_ERR_FATAL || reading->refused)
        return;
    const char *reason = error->message ? error->message : "";
    report_keep(reading->report, (struct place){reading->file, error->line},
                "this is not well-formed XML: %.*s; export the FMU again",
                (int)strcspn(reason, "\n"), reason);
    reading->refused = true;
}

xmlDoc *document_parse(const char *file, const char *bytes, size_t size, struct report *report)
{
    struct reading reading = {xmlNewParserCtxt(), file, bytes, size, .report = report};
    xmlParserCtxt *parser = reading.parser;
    if (!parser)
        abort(); /* out of memory, as in an arena */
    parser->_private = &reading;
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startDocument = xmlSAX2StartDocument,
                                   .internalSubset = refuse_doctype,
                                   .startElementNs = begin_element,
                                   .endElementNs = xmlSAX2EndElementNs};
    /* The error is const only from libxml2 2.12 on. */
    xmlSetStructuredErrorFunc(&reading, (xmlStructuredErrorFunc)note_error);
    xmlDoc *document = xmlCtxtReadIO(parser, feed, NULL, &reading, NULL, NULL, XML_PARSE_NONET);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (document && !reading.refused)
        return document;
    if (!reading.refused)
        report_keep(report, (struct place){file, 0},
                    "this is not well-formed XML; export the FMU again");
    xmlFreeDoc(document);
    return NULL;
}

/* With no DTD, an attribute's value is a single text node. */
const char *attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *it = node ? node->properties : NULL; it; it = it->next)
        if (!strcmp((const char *)it->name, name))
            return it->children && it->children->content ? (const char *)it->children->content : "";
    return NULL;
}

bool attribute_is(const xmlNode *node, const char *name, const char *value)
{
    const char *found = attribute(node, name);
    return found && !strcmp(found, value);
}

xmlNode *child_named(xmlNode *parent, const char *name)
{
    for (xmlNode *child = first_child(parent); child; child = next_sibling(child))
        if (!strcmp(name_of(child), name))
            return child;
    return NULL;
}

struct index_entry {
    const char *value;
    xmlNode *node;
    size_t rank; /* in the document */
};

static int compare_entries(const void *first, const void *second)
{
    const struct index_entry *a = first, *b = second;
    int order = strcmp(a->value, b->value);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static void add_entry(struct index *index, const char *value, xmlNode *node, struct arena *arena)
{
    struct index_entry entry = {value, node, index->count};
    if (value)
        *ARENA_APPEND(arena, index->entries, index->count) = entry;
}

struct index index_children(xmlNode *parent, const char *key, struct arena *arena)
{
    struct index index = {0};
    for (xmlNode *child = first_child(parent); child; child = next_sibling(child)) {
        add_entry(&index, attribute(child, key), child, arena);
        for (xmlNode *inner = first_child(child); inner; inner = next_sibling(inner))
            if (!strcmp(name_of(inner), "Alias"))
                add_entry(&index, attribute(inner, key), child, arena);
    }
    if (index.count)
        qsort(index.entries, index.count, sizeof *index.entries, compare_entries);
    return index;
}

xmlNode *index_find(struct index index, const char *value)
{
    size_t low = 0, high = value ? index.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index.entries[middle].value, value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = value && low < index.count && !strcmp(index.entries[low].value, value);
    return found ? index.entries[low].node : NULL;
}
