#include "proto/xml/xml.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

/* SDF writes 1e16 for "no limit". In any other place, a number this large is a mistake. */
static const double HUGE_NUMBER = 1e16;

bool xml_is(const struct xml *element, const char *name)
{
    return element && !strcmp(element->name, name);
}

const struct xml *xml_first(const struct xml *element)
{
    return element ? element->first_child : NULL;
}

const struct xml *xml_child(const struct xml *element, const char *path)
{
    size_t length = strcspn(path, "/");
    const struct xml *child = xml_first(element);
    while (child && (strncmp(child->name, path, length) != 0 || child->name[length]))
        child = child->next;
    return path[length] ? xml_child(child, path + length + 1) : child;
}

const struct xml *xml_next(const struct xml *element)
{
    return element ? xml_child(&(struct xml){.first_child = element->next}, element->name) : NULL;
}

const char *xml_text(const struct xml *element, const char *path, const char *otherwise)
{
    const struct xml *child = xml_child(element, path);
    return child ? child->text : otherwise;
}

const char *xml_attribute(const struct xml *element, const char *name)
{
    for (size_t i = 0; element && i < element->attribute_count; i++)
        if (!strcmp(element->attributes[i].name, name))
            return element->attributes[i].value;
    return NULL;
}

bool xml_attribute_is(const struct xml *element, const char *name, const char *value)
{
    const char *given = xml_attribute(element, name);
    return given && !strcmp(given, value);
}

static const char *value_of(const struct xml *element, const char *attribute)
{
    return element && !attribute ? element->text : xml_attribute(element, attribute);
}

static bool needs_xacro(const char *text)
{
    /* $(find PACKAGE) needs no xacro, because uri_find resolves it. */
    const char *command = strstr(text, "$(");
    return strstr(text, "${") || (command && command != strstr(text, "$(find "));
}

static int refuse(const struct xml *element, const char *attribute, const char *advice,
                  struct report *report)
{
    const char *text = value_of(element, attribute);
    return report_error(report, element->place, "<%s>%s%s is '%.200s'; %s", element->name,
                        attribute ? " " : "", attribute ? attribute : "", text,
                        needs_xacro(text) ? XACRO_ADVICE : advice);
}

int xml_numbers(const struct xml *element, const char *attribute, double *values, size_t count,
                struct report *report)
{
    static const char space[] = " \t\r\n";
    const char *text = value_of(element, attribute), *at = text;
    if (!text)
        return 0;
    for (size_t i = 0; at && i < count; i++) {
        at = number_scan(at, &values[i]);
        if (at && *at && !strchr(space, *at))
            at = NULL;
        if (at && fabs(values[i]) >= HUGE_NUMBER)
            return refuse(element, attribute, "expected a magnitude below 1e16", report);
    }
    if (at && !at[strspn(at, space)])
        return 0;
    char advice[100];
    const char *commas = strchr(text, ',') ? ", with a decimal point and no commas" : "";
    if (count == 1)
        snprintf(advice, sizeof advice, "expected a number%s", commas);
    else
        snprintf(advice, sizeof advice, "expected %zu numbers between spaces%s", count, commas);
    return refuse(element, attribute, advice, report);
}

int xml_amount(const struct xml *element, const char *attribute, double *value,
               struct report *report)
{
    if (!value_of(element, attribute))
        return 0;
    if (xml_numbers(element, attribute, value, 1, report) < 0)
        return -1;
    return *value < 0 ? refuse(element, attribute, "it cannot be negative", report) : 0;
}

int xml_limit(const struct xml *element, const char *attribute, double *value,
              struct report *report)
{
    const char *text = value_of(element, attribute);
    if (!text)
        return 0;
    const char *word = text + (*text == '-' || *text == '+');
    if (!strcasecmp(word, "inf") || !strcasecmp(word, "infinity"))
        *value = *text == '-' ? -INFINITY : INFINITY;
    else if (!number_parse(text, value))
        return xml_numbers(element, attribute, value, 1, report);
    if (fabs(*value) >= HUGE_NUMBER)
        *value = copysign(INFINITY, *value);
    return 0;
}

int xml_bool(const struct xml *element, const char *attribute, bool *value, struct report *report)
{
    const char *text = value_of(element, attribute);
    if (!text)
        return 0;
    *value = !strcasecmp(text, "true") || !strcmp(text, "1");
    if (*value || !strcasecmp(text, "false") || !strcmp(text, "0"))
        return 0;
    return refuse(element, attribute, "expected true or false", report);
}

const char *xml_require(const struct xml *element, const char *attribute, struct report *report)
{
    const char *text = xml_attribute(element, attribute);
    if (!text || !*text)
        report_keep(report, element->place, "<%s> has no %s; add %s=\"...\"", element->name,
                    attribute, attribute);
    else if (needs_xacro(text))
        refuse(element, attribute, XACRO_ADVICE, report);
    else
        return text;
    return NULL;
}

const void *xml_type(const struct xml *element, const void *rows, size_t count, size_t row_size,
                     struct report *report)
{
    struct hint hint = {.wrong = xml_require(element, "type", report)};
    if (!hint.wrong)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const void *row = (const char *)rows + i * row_size;
        const char *name = *(const char *const *)row;
        if (!strcmp(name, hint.wrong))
            return row;
        hint_offer(&hint, name);
    }
    report_keep(report, element->place, "there is no %s type '%.200s'; %s", element->name,
                hint.wrong, hint_text(&hint));
    return NULL;
}
