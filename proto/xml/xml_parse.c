/* Builds the tree from libxml2's events, within limits. No other file includes libxml2. */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <string.h>

#include "proto/xml/xml.h"
#include "proto/xml/xml_text.h"

enum {
    MOST_DEPTH = 250, /* MJCF nests a body in its parent; libxml2 itself stops at 256 */
    MOST_ELEMENTS = 500000,
    MOST_ENTITY_BYTES = 256,
    MOST_EXPANSION_BYTES = 1 << 20,
};

struct builder {
    const char *file;
    struct arena *arena;
    struct report *report;
    xmlParserCtxt *parser;
    bool failed;
    size_t element_count, expansion_bytes, depth;
    struct level {
        struct xml *element, *last_child;
        char *text;
        size_t text_size;
    } levels[MOST_DEPTH + 1]; /* the first stands for the document */
};

/* An entity's text is parsed in a context of its own, which inherits this member. */
static struct builder *builder_of(void *context)
{
    return ((xmlParserCtxt *)context)->_private;
}

static void fail(void *context, const char *message)
{
    struct builder *builder = builder_of(context);
    struct place place = {builder->file, xmlSAX2GetLineNumber(builder->parser)};
    if (!builder->failed)
        report_keep(builder->report, place, "%s", message);
    builder->failed = true;
    xmlStopParser(context);
}

/* The parser stands at the end of a start tag, which may have begun lines earlier. */
static int line_of_tag(const xmlParserInput *input)
{
    int line = input->line;
    for (const xmlChar *at = input->cur; at > input->base && *at != '<'; at--)
        line -= *at == '\n';
    return line;
}

static const char *full_name(struct arena *arena, const xmlChar *prefix, const xmlChar *name)
{
    return prefix ? arena_format(arena, "%s:%s", (const char *)prefix, (const char *)name)
                  : arena_text(arena, (const char *)name);
}

static void start_element(void *context, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int defaulted_count, const xmlChar **attributes)
{
    (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    struct builder *builder = builder_of(context);
    struct arena *arena = builder->arena;
    if (builder->depth == MOST_DEPTH)
        fail(context,
             arena_format(arena, "elements are nested too deeply; the limit is %d", MOST_DEPTH));
    if (++builder->element_count > MOST_ELEMENTS)
        fail(context,
             arena_format(arena, "there are too many elements; the limit is %d", MOST_ELEMENTS));
    if (builder->failed)
        return;

    struct xml *element = ARENA_NEW(arena, struct xml, 1);
    element->name = full_name(arena, prefix, name);
    element->text = "";
    element->place = (struct place){builder->file, line_of_tag(builder->parser->input)};
    element->attribute_count = (size_t)attribute_count;
    element->attributes = ARENA_NEW(arena, struct xml_attribute, element->attribute_count);
    for (size_t i = 0; i < element->attribute_count; i++) {
        const xmlChar **given = attributes + 5 * i; /* name, prefix, URI, value, its end */
        element->attributes[i] = (struct xml_attribute){
            full_name(arena, given[1], given[0]),
            arena_format(arena, "%.*s", (int)(given[4] - given[3]), (const char *)given[3])};
    }
    struct level *parent = &builder->levels[builder->depth++];
    *(parent->last_child ? &parent->last_child->next : &parent->element->first_child) = element;
    parent->last_child = element;
    builder->levels[builder->depth] = (struct level){.element = element};
}

static bool is_space(int c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static void add_text(void *context, const xmlChar *text, int size)
{
    struct builder *builder = builder_of(context);
    struct level *level = &builder->levels[builder->depth];
    for (int i = 0; i < size; i++)
        if (level->text_size || !is_space(text[i]))
            *ARENA_APPEND(builder->arena, level->text, level->text_size) = (char)text[i];
}

static void end_element(void *context, const xmlChar *name, const xmlChar *prefix,
                        const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct builder *builder = builder_of(context);
    if (builder->failed)
        return;
    struct level *level = &builder->levels[builder->depth--];
    while (level->text_size && is_space(level->text[level->text_size - 1]))
        level->text_size--;
    if (level->text_size)
        level->element->text =
            arena_format(builder->arena, "%.*s", (int)level->text_size, level->text);
}

/* An entity may stand for a little plain text, which rules out fetching and nesting. */
static void declare_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                           const xmlChar *system_id, xmlChar *content)
{
    const char *text = (const char *)content;
    if (type == XML_INTERNAL_GENERAL_ENTITY && text && strlen(text) <= MOST_ENTITY_BYTES &&
        !strpbrk(text, "<&"))
        xmlSAX2EntityDecl(context, name, type, public_id, system_id, content);
    else
        fail(context, arena_format(builder_of(context)->arena,
                                   "entity '%s' is external, nested or long; an entity may stand "
                                   "for up to %d bytes of plain text",
                                   (const char *)name, MOST_ENTITY_BYTES));
}

static xmlEntity *get_entity(void *context, const xmlChar *name)
{
    struct builder *builder = builder_of(context);
    xmlEntity *entity = xmlGetDocEntity(builder->parser->myDoc, name);
    builder->expansion_bytes += entity ? (size_t)entity->length : 0;
    if (builder->expansion_bytes <= MOST_EXPANSION_BYTES)
        return entity;
    /* The parser may be inside an attribute's value, where it must not be stopped. */
    if (!builder->failed)
        report_keep(builder->report, (struct place){builder->file, builder->parser->input->line},
                    "entities expand to too much text; the limit is %d bytes",
                    MOST_EXPANSION_BYTES);
    builder->failed = true;
    return xmlGetPredefinedEntity(
        (const xmlChar *)"amp"); /* given none, it would find the real one */
}

/* Defaults would be multiplied by the number of elements. */
static void declare_attribute(void *context, const xmlChar *element, const xmlChar *name, int type,
                              int presence, const xmlChar *default_value, xmlEnumeration *values)
{
    (void)element, (void)name, (void)type, (void)presence;
    xmlFreeEnumeration(values);
    if (default_value)
        fail(context, "a DOCTYPE's default attributes are not read; write them in the elements");
}

#if LIBXML_VERSION >= 21200
typedef const xmlError parser_error;
#else
typedef xmlError parser_error;
#endif

static void keep_error(void *context, parser_error *error)
{
    struct builder *builder = builder_of(context);
    bool harmless = error->level == XML_ERR_WARNING || error->domain == XML_FROM_NAMESPACE;
    if (builder->failed || harmless)
        return;
    const char *message = error->message ? error->message : "unknown fault";
    report_keep(builder->report, (struct place){builder->file, error->line},
                "this is not well-formed XML; %.*s", (int)strcspn(message, "\n"), message);
    builder->failed = true;
}

int xml_parse(const char *file, char *bytes, size_t size, const struct xml **root,
              struct arena *arena, struct report *report)
{
    if (xml_text_prepare(file, &bytes, &size, arena, report) < 0)
        return -1;
    xmlInitParser();
    xmlParserCtxt *parser = xmlCreateMemoryParserCtxt(bytes, (int)size);
    if (!parser)
        return report_error(report, (struct place){file, 1}, "this is empty; XML was expected");
    struct xml document = {0};
    struct builder builder = {file, arena, report, parser, .levels = {{.element = &document}}};
    parser->_private = &builder;
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startDocument = xmlSAX2StartDocument,
                                   .internalSubset = xmlSAX2InternalSubset,
                                   .entityDecl = declare_entity,
                                   .getEntity = get_entity,
                                   .attributeDecl = declare_attribute,
                                   .startElementNs = start_element,
                                   .endElementNs = end_element,
                                   .characters = add_text,
                                   .ignorableWhitespace = add_text,
                                   .cdataBlock = add_text,
                                   .serror = keep_error};
    xmlParseDocument(parser);
    xmlFreeDoc(parser->myDoc);
    xmlFreeParserCtxt(parser);
    if (builder.failed)
        return -1;
    *root = document.first_child;
    return *root ? 0 : report_error(report, (struct place){file, 1}, "this holds no XML element");
}
