#include "kernel/formats/common/schema.h"

#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

static const struct schema_rule *rule_for(const struct schema *schema, const struct xml *parent,
                                          const struct xml *element)
{
    const struct schema_rule *end = schema->rules + schema->count;
    for (const struct schema_rule *rule = schema->rules; rule < end; rule++)
        if (xml_is(element, rule->name) && (!rule->parent || xml_is(parent, rule->parent)))
            return rule;
    return NULL;
}

/* What follows the name in the list: "*", "=VALUE", a space or the end. NULL if it is not there. */
static const char *find_entry(const char *list, const char *name)
{
    if (!list)
        return "*";
    for (; *list; list += strspn(list, " ")) {
        size_t length = strcspn(list, "*= ");
        if (!strncmp(list, name, length) && !name[length])
            return list + length;
        list += strcspn(list, " ");
    }
    return NULL;
}

enum { SUGGESTION_BYTES = 64 };

/* Writes "; did you mean 'x'?" if the name looks like a typo, else nothing. */
static const char *suggest(char text[SUGGESTION_BYTES], const char *list, const char *name)
{
    char words[512], *rest = words;
    text_copy(words, sizeof words, list);
    struct hint hint = {.wrong = name};
    for (const char *word; (word = strsep(&rest, "* "));)
        if (*word && !strchr(word, '='))
            hint_offer(&hint, word);
    text[0] = '\0';
    if (hint.nearest && hint.distance <= (strlen(name) + 2) / 4)
        text_append(text, SUGGESTION_BYTES, "; did you mean '%s'?", hint.nearest);
    return text;
}

static void check_attributes(struct loader *loader, const struct xml *element, const char *list)
{
    char unknown[200] = "", suggestion[SUGGESTION_BYTES] = "";
    size_t count = 0;
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *name = element->attributes[i].name;
        if (schema_lists(list, name))
            continue;
        text_append(unknown, sizeof unknown, "%s%s", count++ ? ", " : "", name);
        if (!*suggestion)
            suggest(suggestion, list, name);
    }
    if (count)
        loader_warn_once(loader, element->place, "%s in <%s> %s not simulated%s", unknown,
                         element->name, count > 1 ? "are" : "is", suggestion);
}

bool schema_lists(const char *list, const char *name)
{
    return find_entry(list, name);
}

/* Whether the text, or every number in it, is the word at `harmless`. */
static bool is_harmless(const char *text, const char *harmless)
{
    double wanted, value;
    if (!number_scan(harmless, &wanted))
        return strlen(text) == strcspn(harmless, " ") && !strncmp(text, harmless, strlen(text));
    while (text && *text)
        if ((text = number_scan(text, &value)) && value != wanted)
            return false;
    return text != NULL;
}

static void check_element(struct loader *loader, const struct schema *schema,
                          const struct xml *element, const struct schema_rule *rule)
{
    char seen[512] = "", suggestion[SUGGESTION_BYTES];
    check_attributes(loader, element, rule->attributes);
    if (!schema->reads_text && *element->text && rule->children && !*rule->children)
        loader_warn_once(loader, element->place,
                         "the text in <%s> is ignored; give it in the attributes: %s",
                         element->name, rule->attributes);
    for (const struct xml *child = element->first_child; child; child = child->next) {
        const char *entry = find_entry(rule->children, child->name);
        bool simulated = entry && *entry != '=';
        if (strstr(child->name, schema->skipped) ||
            (entry && !simulated && is_harmless(child->text, entry + 1)))
            continue;
        const struct schema_rule *inner = rule_for(schema, element, child);
        if (!simulated) {
            loader_warn_once(loader, child->place, "<%.100s> in <%s> is not simulated%s",
                             child->name, element->name,
                             suggest(suggestion, rule->children, child->name));
        } else if (find_entry(seen, child->name)) {
            loader_warn_once(loader, child->place, "<%s> has another <%s>; using the first",
                             element->name, child->name);
        } else {
            if (*entry != '*')
                text_append(seen, sizeof seen, "%s ", child->name);
            if (inner)
                check_element(loader, schema, child, inner);
        }
    }
}

void schema_check(struct loader *loader, const struct schema *schema, const struct xml *root)
{
    const struct schema_rule *rule = rule_for(schema, NULL, root);
    if (rule)
        check_element(loader, schema, root, rule);
}
