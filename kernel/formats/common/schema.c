#include "kernel/formats/common/schema.h"

#include <fnmatch.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

/* What any element may have. A name that is not read is a label, and the rest belongs to XML. */
static const char PLAIN_ATTRIBUTES[] = "name xmlns xmlns:* xml:* xsi:*";

static const struct schema_rule LEAF = {0};

static const struct schema_rule *rule_for(const struct schema *schema, const struct xml *parent,
                                          const struct xml *element)
{
    const struct schema_rule *end = schema->rules + schema->count;
    for (const struct schema_rule *rule = schema->rules; rule < end; rule++)
        if (xml_is(element, rule->name) && (!rule->parent || xml_is(parent, rule->parent)))
            return rule;
    return &LEAF;
}

/* What follows the name in the list: "*", "=VALUE", a space or the end. NULL if it is not there. */
static const char *find_entry(const char *list, const char *name)
{
    for (; list && *list; list += strspn(list, " ")) {
        size_t length = strcspn(list, "*= ");
        if (!strncmp(list, name, length) && !name[length])
            return list + length;
        list += strcspn(list, " ");
    }
    return NULL;
}

static bool matches_any(const char *patterns, const char *name)
{
    while (patterns && *patterns) {
        char pattern[64];
        size_t length = strcspn(patterns, " ");
        text_copy(pattern, length < sizeof pattern ? length + 1 : sizeof pattern, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + strspn(patterns + length, " ");
    }
    return false;
}

static bool is_passed(const struct schema *schema, const struct schema_rule *rule, const char *name)
{
    return matches_any(rule->passed, name) || matches_any(schema->passed, name);
}

enum { SUGGESTION_BYTES = 64 };

/* Writes "; did you mean 'x'?" if the name looks like a typo, else nothing. */
static const char *suggest(char text[SUGGESTION_BYTES], const char *list, const char *name)
{
    char words[512], *rest = words;
    text_copy(words, sizeof words, list ? list : "");
    struct hint hint = {.wrong = name};
    for (const char *word; (word = strsep(&rest, "* "));)
        if (*word && !strchr(word, '='))
            hint_offer(&hint, word);
    text[0] = '\0';
    if (hint.nearest && hint.distance <= (strlen(name) + 2) / 4)
        text_append(text, SUGGESTION_BYTES, "; did you mean '%s'?", hint.nearest);
    return text;
}

static void check_attributes(struct loader *loader, const struct schema *schema,
                             const struct xml *element, const struct schema_rule *rule)
{
    char unknown[200] = "", suggestion[SUGGESTION_BYTES] = "";
    size_t count = 0;
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *name = element->attributes[i].name;
        if (find_entry(rule->attributes, name) || matches_any(PLAIN_ATTRIBUTES, name) ||
            is_passed(schema, rule, name))
            continue;
        text_append(unknown, sizeof unknown, "%s%s", count++ ? ", " : "", name);
        if (!*suggestion)
            suggest(suggestion, rule->attributes, name);
    }
    if (count)
        loader_warn_once(loader, element->place, "%s in <%s> %s not simulated%s", unknown,
                         element->name, count > 1 ? "are" : "is", suggestion);
}

bool schema_lists(const char *list, const char *name)
{
    return !list || find_entry(list, name);
}

/* Whether the text, or every number in it, is the word at `usual`. */
static bool has_value(const char *text, const char *usual)
{
    double wanted, value;
    size_t length = strcspn(usual, "| ");
    if (!number_scan(usual, &wanted))
        return strlen(text) == length && !strncasecmp(text, usual, length);
    while (text && *text)
        if ((text = number_scan(text, &value)) && value != wanted)
            return false;
    return text != NULL;
}

/* `choices` is the "=A|B" of an entry. An empty element stands for its default. */
static bool is_harmless(const struct xml *element, const char *choices)
{
    const char *text = xml_attribute(element, "value");
    text = text ? text : element->text;
    for (; !element->first_child && (*choices == '=' || *choices == '|');
         choices += 1 + strcspn(choices + 1, "| "))
        if (!*text || has_value(text, choices + 1))
            return true;
    return false;
}

static void note_lighting(struct loader *loader, const struct xml *element)
{
    struct loader_cache *cache = loader_cache(loader);
    *ARENA_APPEND(loader->arena, cache->lighting, cache->lighting_count) = element->place;
}

static void check_element(struct loader *loader, const struct schema *schema,
                          const struct xml *element, const struct schema_rule *rule)
{
    char seen[512] = "", suggestion[SUGGESTION_BYTES];
    check_attributes(loader, schema, element, rule);
    if (!schema->reads_text && *element->text && rule->children && !*rule->children)
        loader_warn_once(loader, element->place,
                         "the text in <%s> is ignored; give it in the attributes: %s",
                         element->name, rule->attributes);
    for (const struct xml *child = element->first_child; child; child = child->next) {
        const char *entry = find_entry(rule->children, child->name);
        if (entry ? is_harmless(child, entry) : is_passed(schema, rule, child->name))
            continue;
        if (!entry && find_entry(schema->lighting, child->name)) {
            note_lighting(loader, child);
        } else if (!entry || *entry == '=') {
            loader_warn_once(loader, child->place, "<%.100s> in <%s> is not simulated%s",
                             child->name, element->name,
                             suggest(suggestion, entry ? NULL : rule->children, child->name));
        } else if (find_entry(seen, child->name)) {
            loader_warn_once(loader, child->place, "<%s> has another <%s>; using the first",
                             element->name, child->name);
        } else {
            if (*entry != '*')
                text_append(seen, sizeof seen, "%s ", child->name);
            check_element(loader, schema, child, rule_for(schema, element, child));
        }
    }
}

void schema_check(struct loader *loader, const struct schema *schema, const struct xml *root)
{
    const struct schema_rule *rule = rule_for(schema, NULL, root);
    if (rule != &LEAF)
        check_element(loader, schema, root, rule);
}

void schema_warn_of_lighting(struct loader *loader, const struct model *models, size_t count)
{
    struct loader_cache *cache = loader_cache(loader);
    bool has_camera = false;
    for (const struct model *model = models; model && model < models + count; model++)
        for (size_t i = 0; i < model->device_count; i++)
            has_camera |= !strcmp(model->devices[i].type, "camera");
    for (size_t i = 0; has_camera && i < cache->lighting_count; i++)
        loader_warn_once(loader, cache->lighting[i],
                         "lights, skies and finishes are not simulated; cameras see plain colours "
                         "and textures under one fixed light");
    cache->lighting = NULL;
    cache->lighting_count = 0;
}
