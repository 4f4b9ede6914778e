#include "kernel/scene/document.h"

#include <stdbool.h>
#include <string.h>

#include "kernel/formats/load.h"
#include "kernel/scene/syntax.h"
#include "shm/base/number.h"
#include "shm/base/table.h"

enum { MOST_DEPTH = 32, MOST_MEGABYTES = 16, NODE_BYTES = 16, LONGEST_SCALAR = 4096 };
#define MOST_BYTES ((size_t)MOST_MEGABYTES << 20)
#define STANDARD_TAG "tag:yaml.org,2002:"

struct parser {
    yaml_event_t event; /* the current one */
    struct yaml_input input;
    size_t expanded_size; /* of all so far, with the aliases written out */
    bool is_at_model;     /* the current event is the value of `model`, which may be a whole file */
    struct table anchors;
    struct arena *arena;
    struct report *report;
};

static struct place here(const struct parser *parser)
{
    return (struct place){parser->input.file, (int)parser->event.start_mark.line + 1};
}

static int advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->input.yaml, &parser->event))
        return 0;
    return syntax_error(&parser->input, parser->report);
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcmp(*words, text) != 0)
        words++;
    return *words;
}

/* Another program's tag, such as !degrees, changes what a value means: it cannot be passed over. */
static int check_tag(struct parser *parser, const char *tag)
{
    static const char *const harmless[] = {STANDARD_TAG "str",
                                           STANDARD_TAG "int",
                                           STANDARD_TAG "float",
                                           STANDARD_TAG "bool",
                                           STANDARD_TAG "map",
                                           STANDARD_TAG "seq",
                                           STANDARD_TAG "merge",
                                           STANDARD_TAG "null",
                                           "!",
                                           NULL};
    if (!tag || is_among(tag, harmless))
        return 0;
    return report_error(parser->report, here(parser),
                        "the tag '%.80s' means nothing in a scene; write a plain value", tag);
}

static int add_size(struct parser *parser, size_t size)
{
    parser->expanded_size += size;
    if (parser->expanded_size <= MOST_BYTES)
        return 0;
    return report_error(parser->report, here(parser),
                        "the scene is too large with its aliases written out; keep it under %d MB",
                        MOST_MEGABYTES);
}

static int parse_scalar(struct parser *parser, struct node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)parser->event.data.scalar.value;
    const char *tag = (const char *)parser->event.data.scalar.tag;
    size_t length = parser->event.data.scalar.length;
    if (strlen(text) != length)
        return report_error(parser->report, here(parser), "a value holds a NUL; take it out");
    if (length > LONGEST_SCALAR && !parser->is_at_model)
        return report_error(parser->report, here(parser),
                            "'%.20s...' is too long; a key or a value has at most %d bytes", text,
                            LONGEST_SCALAR);
    bool is_null = tag ? !strcmp(tag, YAML_NULL_TAG)
                       : parser->event.data.scalar.plain_implicit && is_among(text, nulls);
    node->kind = is_null ? NODE_NULL : NODE_SCALAR;
    node->text = arena_text(parser->arena, text);
    return add_size(parser, length);
}

static int parse_node(struct parser *parser, int depth, const struct node **found);

/* Finds decimal commas in a list. YAML reads [0,5, 1] as three numbers, but its author probably
 * meant 0.5 and 1, since only one comma has a space after it. A list that also has a decimal point,
 * or a run such as 0,0,1, is unambiguous. */
struct commas {
    yaml_mark_t end; /* of the last item */
    size_t run;      /* of items with nothing but a comma between */
    size_t suspect;  /* the second item of the first such pair, or 0 */
    bool spaced, unambiguous;
};

static void note_comma(struct commas *commas, const yaml_event_t *event, const struct node *list)
{
    const char *text = event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit
                           ? (const char *)event->data.scalar.value
                           : "";
    bool same_line = list->count && event->start_mark.line == commas->end.line;
    bool tight = same_line && event->start_mark.index == commas->end.index + 1;
    double number;
    commas->run = tight ? commas->run + 1 : 1;
    commas->spaced |= same_line && !tight;
    commas->unambiguous |= commas->run > 2 || !number_parse(text, &number) || strchr(text, '.');
    if (tight && !commas->suspect && !strchr("+-", *text))
        commas->suspect = list->count;
    commas->end = event->end_mark;
}

static int check_commas(struct parser *parser, const struct commas *commas, const struct node *list)
{
    if (!commas->suspect || !commas->spaced || commas->unambiguous)
        return 0;
    const struct entry *second = &list->entries[commas->suspect];
    const char *whole = second[-1].value->text, *part = second->value->text;
    return report_error(parser->report, second->place,
                        "'%.40s,%.40s' looks like a decimal comma; write %.40s.%.40s, or for two "
                        "numbers put a space after the comma",
                        whole, part, whole, part);
}

static int parse_list(struct parser *parser, int depth, struct node *list)
{
    struct commas commas = {0};
    list->kind = NODE_LIST;
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return check_commas(parser, &commas, list);
        note_comma(&commas, &parser->event, list);
        struct entry *item = ARENA_APPEND(parser->arena, list->entries, list->count);
        item->place = here(parser);
        if (parse_node(parser, depth + 1, &item->value) < 0)
            return -1;
    }
    return -1;
}

static int parse_entry(struct parser *parser, int depth, struct entry *entry)
{
    const struct node *key;
    entry->place = here(parser);
    if (parse_node(parser, depth + 1, &key) < 0)
        return -1;
    if (key->kind == NODE_LIST || key->kind == NODE_MAP)
        return report_error(parser->report, entry->place,
                            "a list or a map stands where a key belongs; write 'name: value', and "
                            "put quotes around a name that starts with a bracket");
    entry->key = key->text;
    if (advance(parser) < 0)
        return -1;
    const char *text = parser->event.type == YAML_SCALAR_EVENT
                           ? (const char *)parser->event.data.scalar.value
                           : "";
    parser->is_at_model = !strcmp(key->text, "model") && loader_is_model(text, strlen(text));
    int result = parse_node(parser, depth + 1, &entry->value);
    parser->is_at_model = false;
    return result;
}

/* YAML reads {mass: 0,5} as a mass of 0 and a key "5" that has no value. */
static int check_decimal_comma(struct parser *parser, const struct node *map,
                               const struct entry *entry)
{
    double number;
    if (!map->count || entry->value->kind != NODE_NULL || !number_parse(entry->key, &number))
        return 0;
    const struct entry *before = &map->entries[map->count - 1];
    const char *whole = before->value->text;
    if (before->place.line != entry->place.line || !number_parse(whole, &number))
        return 0;
    return report_error(parser->report, entry->place,
                        "'%.80s' is '%.40s,%.40s', with a decimal comma; write %.40s.%.40s",
                        before->key, whole, entry->key, whole, entry->key);
}

/* Applies the merge key '<<'. Merged keys come first. One that the map also has keeps that position
 * and takes the map's value, so that overriding an inherited control keeps the order of controls.
 */
static int merge_into(struct parser *parser, struct node *map, const struct entry *merge)
{
    struct arena *arena = parser->arena;
    bool several = merge->value->kind == NODE_LIST;
    struct node merged = {.kind = NODE_MAP, .text = ""};
    struct table own = {0}, taken = {0};
    for (size_t i = 0; i < map->count; i++)
        table_put(&own, map->entries[i].key, &map->entries[i], arena);

    size_t source_count = several ? merge->value->count : 1;
    for (size_t s = 0; s <= source_count; s++) {
        const struct node *source = map;
        if (s < source_count)
            source = several ? merge->value->entries[s].value : merge->value;
        if (source->kind != NODE_MAP)
            return report_error(parser->report, merge->place,
                                "'<<' is given something that is not a map; write '<<: *name', or "
                                "'<<: [*first, *second]'");
        for (size_t i = 0; i < source->count; i++) {
            struct entry *entry = &source->entries[i];
            if (table_get(&taken, entry->key) || !strcmp(entry->key, "<<"))
                continue;
            table_put(&taken, entry->key, entry, arena);
            const struct entry *winner = table_get(&own, entry->key);
            *ARENA_APPEND(arena, merged.entries, merged.count) = winner ? *winner : *entry;
        }
    }
    *map = merged;
    return 0;
}

static int parse_map(struct parser *parser, int depth, struct node *map)
{
    struct table keys = {0};
    map->kind = NODE_MAP;
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            const struct entry *merge = entry_find(&(struct entry){.value = map}, "<<");
            return merge ? merge_into(parser, map, merge) : 0;
        }
        struct entry entry;
        if (parse_entry(parser, depth, &entry) < 0 || check_decimal_comma(parser, map, &entry) < 0)
            return -1;
        const struct entry *first = table_get(&keys, entry.key);
        if (first)
            return report_error(parser->report, entry.place,
                                "'%.80s' is given twice, first on line %d; keep one of them",
                                entry.key, first->place.line);
        *ARENA_APPEND(parser->arena, map->entries, map->count) = entry;
        table_put(&keys, entry.key, &map->entries[map->count - 1], parser->arena);
    }
    return -1;
}

/* An anchor is known only once its node is complete, so no node can contain itself. */
static int parse_alias(struct parser *parser, const struct node **found)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    *found = table_get(&parser->anchors, name);
    if (*found)
        return add_size(parser, (*found)->expanded_size);
    return report_error(parser->report, here(parser),
                        "'*%.80s' refers to nothing that ends before it; mark an earlier value "
                        "with '&%.80s', or put quotes around a pattern",
                        name, name);
}

static int parse_node(struct parser *parser, int depth, const struct node **found)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, found);
    if (depth > MOST_DEPTH)
        return report_error(parser->report, here(parser),
                            "lists and maps are nested too deeply; use at most %d levels",
                            MOST_DEPTH);
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
#define PROPERTY(name)                                                                             \
    (const char *)(is_scalar ? event->data.scalar.name                                             \
                   : is_list ? event->data.sequence_start.name                                     \
                             : event->data.mapping_start.name)
    const char *anchor = PROPERTY(anchor), *tag = PROPERTY(tag);
#undef PROPERTY
    if (anchor)
        anchor = arena_text(parser->arena, anchor);

    struct node *node = ARENA_NEW(parser->arena, struct node, 1);
    size_t size_before = parser->expanded_size;
    node->text = "";
    if (check_tag(parser, tag) < 0 || add_size(parser, NODE_BYTES) < 0)
        return -1;
    if (is_scalar ? parse_scalar(parser, node) < 0
                  : (is_list ? parse_list : parse_map)(parser, depth, node) < 0)
        return -1;
    node->expanded_size = parser->expanded_size - size_before;
    if (anchor)
        table_put(&parser->anchors, anchor, node, parser->arena);
    *found = node;
    return 0;
}

static int advance_twice(struct parser *parser)
{
    return advance(parser) < 0 ? -1 : advance(parser);
}

static int parse_stream(struct parser *parser, struct entry *root)
{
    if (advance_twice(parser) < 0)
        return -1;
    bool empty = parser->event.type == YAML_STREAM_END_EVENT;
    if (!empty) {
        if (advance(parser) < 0)
            return -1;
        *root = (struct entry){.key = "scene", .place = here(parser)};
        if (parse_node(parser, 1, &root->value) < 0 || advance_twice(parser) < 0)
            return -1;
        if (parser->event.type != YAML_STREAM_END_EVENT)
            return report_error(parser->report, here(parser),
                                "a second document starts here; a scene is one, so remove '---'");
    }
    if (empty || root->value->kind == NODE_NULL)
        return report_error(parser->report, (struct place){parser->input.file, 1},
                            "the file is empty; a scene has keys such as 'objects'");
    return 0;
}

int document_parse(const char *file, const char *bytes, size_t size, struct entry *root,
                   struct arena *arena, struct report *report)
{
    struct parser parser = {
        .input = {.file = file, .bytes = bytes, .size = size}, .arena = arena, .report = report};
    if (size > MOST_BYTES)
        return report_error(report, (struct place){file, 0},
                            "the file is too large for a scene; keep it under %d MB",
                            MOST_MEGABYTES);
    syntax_start(&parser.input, arena);
    int result = parse_stream(&parser, root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.input.yaml);
    return result;
}

const struct entry *entry_find(const struct entry *map, const char *key)
{
    if (!map || map->value->kind != NODE_MAP)
        return NULL;
    for (size_t i = 0; i < map->value->count; i++)
        if (!strcmp(map->value->entries[i].key, key))
            return &map->value->entries[i];
    return NULL;
}
