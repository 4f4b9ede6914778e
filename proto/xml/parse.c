/* Builds the tree from libxml2's SAX events, within a format's limits. */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdlib.h>
#include <string.h>

#include "proto/xml/xml.h"

enum {
    MOST_DEPTH = 250, /* MJCF nests a body in its parent; libxml2 itself stops at 256 */
    MOST_NAMES = 100000,
    MOST_ENTITY_BYTES = 256,
    MOST_EXPANSION_BYTES = 1 << 20,
};

const struct xml_format XML_MODEL_FORMAT = {
    .most_depth = MOST_DEPTH, .most_attributes = 1000, .most_elements = 500000};

struct builder {
    const char *file, *unread;
    size_t unread_size;
    const struct xml_format *format;
    struct arena *arena;
    struct report *report;
    xmlParserCtxt *parser;
    bool failed, lacks_markup;
    int element_count, expansion_bytes, depth;
    struct xml document;
    struct open_element {
        struct xml *element, *last_child;
        char *text;
        size_t text_size;
    } stack[MOST_DEPTH + 1]; /* the first is the document */
};

/* An entity's text is parsed in a context of its own, which inherits this member. */
static struct builder *builder_of(void *context)
{
    return ((xmlParserCtxt *)context)->_private;
}

/* Keeps only the first error, since later ones follow from it. */
static void fail(struct builder *builder, const char *message)
{
    struct place place = {builder->file, xmlSAX2GetLineNumber(builder->parser)};
    if (!builder->failed)
        report_keep(builder->report, place, "%s", message);
    builder->failed = true;
}

static void check_limit(struct builder *builder, int count, int limit, const char *problem)
{
    if (count > limit && !builder->failed)
        fail(builder, arena_format(builder->arena, "%s; the limit is %d", problem, limit));
}

static void check_attribute_count(struct builder *builder, int count)
{
    check_limit(builder, count, builder->format->most_attributes,
                "there are too many attributes in one element");
}

/* Hands libxml2 its next few kilobytes, or after an error the end of the file.
 *
 * Two limits cannot wait for an event. libxml2 compares all of an element's attributes with each
 * other before it reports the element; it keeps room for up to twice as many as it has read, at
 * five words each. And its hash table of names stops growing, and then gets slow. */
static int read_input(void *context, char *to, int room)
{
    struct builder *builder = context;
    check_attribute_count(builder, builder->parser->maxatts / 16 + builder->parser->nsNr / 2);
    check_limit(builder, xmlDictSize(builder->parser->dict), MOST_NAMES,
                "there are too many different XML names");
    size_t size = builder->unread_size < (size_t)room ? builder->unread_size : (size_t)room;
    if (builder->failed || size == 0)
        return 0;
    memcpy(to, builder->unread, size);
    builder->unread += size;
    builder->unread_size -= size;
    return (int)size;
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
    (void)uri, (void)namespaces, (void)defaulted_count;
    struct builder *builder = builder_of(context);
    const struct xml_format *format = builder->format;
    struct arena *arena = builder->arena;
    builder->element_count +=
        1 + (format->counts_attributes ? namespace_count + attribute_count : 0);
    check_attribute_count(builder, namespace_count + attribute_count);
    check_limit(builder, builder->depth + 1, format->most_depth, "elements are nested too deeply");
    check_limit(builder, builder->element_count, format->most_elements,
                format->counts_attributes ? "there are too many elements and attributes"
                                          : "there are too many elements");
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
    struct open_element *parent = &builder->stack[builder->depth++];
    *(parent->last_child ? &parent->last_child->next : &parent->element->first_child) = element;
    parent->last_child = element;
    builder->stack[builder->depth] = (struct open_element){.element = element};
}

static void add_text(void *context, const xmlChar *text, int size)
{
    struct builder *builder = builder_of(context);
    struct open_element *current = &builder->stack[builder->depth];
    for (int i = 0; i < size; i++)
        if (current->text_size || !IS_BLANK_CH(text[i]))
            *ARENA_APPEND(builder->arena, current->text, current->text_size) = (char)text[i];
}

static void end_element(void *context, const xmlChar *name, const xmlChar *prefix,
                        const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct builder *builder = builder_of(context);
    if (builder->failed)
        return;
    struct open_element *current = &builder->stack[builder->depth--];
    while (current->text_size && IS_BLANK_CH(current->text[current->text_size - 1]))
        current->text_size--;
    if (current->text_size)
        current->element->text =
            arena_format(builder->arena, "%.*s", (int)current->text_size, current->text);
}

/* After tolerating "--" in a comment, libxml2 can miss an end of the form "--->". The comment would
 * then swallow the elements up to the end of the next one. */
static void check_comment(void *context, const xmlChar *text)
{
    struct builder *builder = builder_of(context);
    const char *end = strstr((const char *)text, "-->");
    if (!end || builder->failed)
        return;
    struct place place = {builder->file, xmlSAX2GetLineNumber(builder->parser)};
    for (; *end; end++)
        place.line -= *end == '\n';
    report_keep(builder->report, place,
                "this comment ends in '--->', which XML forbids; put a space before '-->'");
    builder->failed = true;
}

static void start_doctype(void *context, const xmlChar *name, const xmlChar *public_id,
                          const xmlChar *system_id)
{
    struct builder *builder = builder_of(context);
    if (builder->format->refuses_doctype)
        fail(builder, "this kind of file may have no DOCTYPE and no entities; take them out");
    xmlSAX2InternalSubset(context, name, public_id, system_id);
}

/* An entity may stand for a little plain text, which rules out fetching and nesting. */
static void declare_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                           const xmlChar *system_id, xmlChar *content)
{
    struct builder *builder = builder_of(context);
    const char *text = (const char *)content;
    if (type == XML_INTERNAL_GENERAL_ENTITY && text && strlen(text) <= MOST_ENTITY_BYTES &&
        !strpbrk(text, "<&"))
        xmlSAX2EntityDecl(context, name, type, public_id, system_id, content);
    else
        fail(builder, arena_format(builder->arena,
                                   "entity '%s' is external, nested or long; an entity may stand "
                                   "for up to %d bytes of plain text",
                                   (const char *)name, MOST_ENTITY_BYTES));
}

static xmlEntity *get_entity(void *context, const xmlChar *name)
{
    struct builder *builder = builder_of(context);
    xmlEntity *entity = xmlGetDocEntity(builder->parser->myDoc, name);
    if (entity && (builder->expansion_bytes += entity->length) > MOST_EXPANSION_BYTES)
        fail(builder,
             arena_format(builder->arena, "entities expand to too much text; the limit is %d bytes",
                          MOST_EXPANSION_BYTES));
    return entity;
}

/* A default value would be copied into every element, however short the file. */
static void declare_attribute(void *context, const xmlChar *element, const xmlChar *name, int type,
                              int presence, const xmlChar *default_value, xmlEnumeration *values)
{
    (void)element, (void)name, (void)type, (void)presence;
    xmlFreeEnumeration(values);
    if (default_value)
        fail(builder_of(context),
             "a DOCTYPE's default attributes are not read; write them in the elements");
}

/* Most robots were written for TinyXML, which accepts an undeclared prefix, any version number,
 * text before the declaration and "--" in a comment. libxml2 reads on correctly after each. */
static bool is_harmless(const xmlError *error)
{
    return error->level == XML_ERR_WARNING || error->domain == XML_FROM_NAMESPACE ||
           error->code == XML_ERR_UNKNOWN_VERSION || error->code == XML_ERR_RESERVED_XML_NAME ||
           error->code == XML_ERR_HYPHEN_IN_COMMENT;
}

static void keep_error(void *context, const xmlError *error)
{
    struct builder *builder = context;
    if (builder->failed || is_harmless(error))
        return;
    builder->failed = true;
    builder->lacks_markup = builder->element_count == 0 && (error->code == XML_ERR_DOCUMENT_EMPTY ||
                                                            error->code == XML_ERR_NAME_REQUIRED);
    const char *cause = error->message ? error->message : "unknown fault";
    bool is_encoding =
        error->domain == XML_FROM_I18N || strstr(cause, "UTF-") || strstr(cause, "encoding");
    const char *advice = is_encoding ? "save the file as UTF-8, and declare no other encoding"
                                     : builder->format->advice;
    report_keep(builder->report, (struct place){builder->file, error->line},
                "this is not well-formed XML: %.*s%s%s", (int)strcspn(cause, "\n"), cause,
                advice ? "; " : "", advice ? advice : "");
}

static void run_parser(struct builder *builder)
{
    xmlInitParser();
    xmlParserCtxt *parser = builder->parser = xmlNewParserCtxt();
    if (!parser)
        out_of_memory();
    builder->stack[0].element = &builder->document;
    parser->_private = builder;
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startDocument = xmlSAX2StartDocument,
                                   .internalSubset = start_doctype,
                                   .entityDecl = declare_entity,
                                   .getEntity = get_entity,
                                   .attributeDecl = declare_attribute,
                                   .startElementNs = start_element,
                                   .endElementNs = end_element,
                                   .characters = add_text,
                                   .ignorableWhitespace = add_text,
                                   .cdataBlock = add_text,
                                   .comment = check_comment};
    /* Only this handler hears of errors in decoding. Its argument is const from libxml2 2.12 on. */
    xmlSetStructuredErrorFunc(builder, (xmlStructuredErrorFunc)keep_error);
    xmlFreeDoc(xmlCtxtReadIO(parser, read_input, NULL, builder, NULL, NULL,
                             XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_RECOVER));
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
}

int xml_parse(const char *file, const char *bytes, size_t size, const struct xml_format *format,
              const struct xml **root, struct arena *arena, struct report *report)
{
    struct builder builder = {file, bytes, size, format, arena, .report = report};
    run_parser(&builder);
    if (builder.failed)
        return -1;
    *root = builder.document.first_child;
    return *root ? 0 : report_error(report, (struct place){file, 1}, "this holds no XML element");
}

bool xml_is_markup(const char *bytes, size_t size)
{
    static const struct xml_format stop_at_first_element = {0};
    struct arena scratch = {0};
    struct report ignored = {0};
    struct builder builder = {
        NULL, bytes, size, &stop_at_first_element, &scratch, .report = &ignored};
    run_parser(&builder);
    arena_free(&scratch);
    return !builder.lacks_markup;
}
