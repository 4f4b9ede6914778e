#include "adapters/fmi/import/parameters.h"

#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

struct assignment assignment_of(const char *flag, const char *value, struct arena *arena)
{
    size_t length = strcspn(value, "=");
    return (struct assignment){arena_format(arena, "%.*s", (int)length, value),
                               value + length + (value[length] == '='), options_place(flag, value)};
}

bool variable_parse(const struct variable *variable, const char *text, struct cell first,
                    struct arena *arena)
{

    if (variable->type->kind == KIND_STRING)
        return cell_parse(first, text);
    struct words items = words_split(arena, text);
    if (items.count != 1 && items.count != variable->count)
        return false;
    for (size_t i = 0; i < variable->count; i++) {
        struct cell cell = {first.batch, first.index + i};
        const char *item = items.items[items.count == 1 ? 0 : i];
        double value;
        if (!cell_parse(cell, item) ||
            (number_parse(item, &value) && (value < variable->lower || value > variable->upper)))
            return false;
    }
    return true;
}

static int wrong_value(const struct variable *variable, struct assignment given,
                       struct report *report)
{
    char expected[200] = "";
    if (variable->is_array)
        text_append(expected, sizeof expected, "a list of %zu, each ", variable->count);
    if (variable->type->kind == KIND_BOOLEAN)
        text_append(expected, sizeof expected, "true or false");
    else
        text_append(expected, sizeof expected, "a %snumber of the type %s",
                    variable->type->kind == KIND_REAL ? "" : "whole ", variable->type->name);
    if (isfinite(variable->lower))
        text_append(expected, sizeof expected, ", at least %s", NUMBER(variable->lower));
    if (isfinite(variable->upper))
        text_append(expected, sizeof expected, ", at most %s", NUMBER(variable->upper));
    return report_error(report, given.place, "'%s' is '%.80s'; expected %s", given.variable,
                        given.text, expected);
}

static int read_parameter(struct batch **batches, const struct variable *variable,
                          struct assignment given, const struct description *description)
{
    struct report *report = description->report;
    const struct type *type = variable->type;
    if (!variable->settable)
        return report_error(report, given.place,
                            "'%s' is constant, or the FMU works it out; name a parameter, or a "
                            "variable with a start value",
                            given.variable);
    if (type->kind == KIND_OTHER || (type->kind == KIND_STRING && variable->is_array))
        return report_error(report, given.place,
                            "'%s' is %s %s; Yoke sets numbers, Booleans and single strings",
                            given.variable, variable->is_array ? "an array of" : "a", type->name);
    if (variable->element)
        return report_error(report, given.place,
                            "'%s' is one element; give the whole array a list of %zu",
                            given.variable, variable->count);
    struct cell first =
        batches_add(batches, type, variable->reference, variable->count, description->arena);
    return variable_parse(variable, given.text, first, description->arena)
               ? 0
               : wrong_value(variable, given, report);
}

static int read_parameters(bool structural, struct batch **batches, struct words parameters,
                           const struct description *description)
{
    for (size_t i = 0; i < parameters.count; i++) {
        struct assignment given =
            assignment_of("parameter", parameters.items[i], description->arena);
        struct variable variable;
        if (description_find(description, given.variable, "parameter", given.place, &variable) < 0)
            return -1;
        if (structural != !strcmp(variable.causality, "structuralParameter"))
            continue;
        if (read_parameter(batches, &variable, given, description) < 0)
            return -1;
        if (structural)
            description_set_start(&variable, given.text);
    }
    return 0;
}

int parameters_read(struct exchange *exchange, struct words parameters,
                    const struct description *description)
{
    if (read_parameters(true, &exchange->structure, parameters, description) < 0)
        return -1;
    return read_parameters(false, &exchange->parameters, parameters, description);
}
