#include "adapters/fmi/import/values.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shm/base/number.h"

static const struct type TYPES[] = {
    {2, KIND_REAL, "Real", "Real", 8},
    {2, KIND_SIGNED, "Integer", "Integer", 4},
    {2, KIND_SIGNED, "Enumeration", "Integer", 4},
    {2, KIND_BOOLEAN, "Boolean", "Boolean", 4},
    {2, KIND_STRING, "String", "String", sizeof(char *)},
    {3, KIND_REAL, "Float32", "Float32", 4},
    {3, KIND_REAL, "Float64", "Float64", 8},
    {3, KIND_SIGNED, "Int8", "Int8", 1},
    {3, KIND_SIGNED, "Int16", "Int16", 2},
    {3, KIND_SIGNED, "Int32", "Int32", 4},
    {3, KIND_SIGNED, "Int64", "Int64", 8},
    {3, KIND_SIGNED, "Enumeration", "Int64", 8},
    {3, KIND_UNSIGNED, "UInt8", "UInt8", 1},
    {3, KIND_UNSIGNED, "UInt16", "UInt16", 2},
    {3, KIND_UNSIGNED, "UInt32", "UInt32", 4},
    {3, KIND_UNSIGNED, "UInt64", "UInt64", 8},
    {3, KIND_BOOLEAN, "Boolean", "Boolean", 1},
    {3, KIND_STRING, "String", "String", sizeof(char *)},
    {3, KIND_OTHER, "Binary", NULL, 0},
    {3, KIND_OTHER, "Clock", NULL, 0},
};

const struct type *type_named(int version, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (TYPES[i].version == version && !strcmp(TYPES[i].name, name))
            return &TYPES[i];
    return NULL;
}

struct cell batches_add(struct batch **list, const struct type *type, uint32_t reference,
                        size_t count, struct arena *arena)
{
    while (*list && (*list)->type != type)
        list = &(*list)->next;
    if (!*list)
        *list = arena_copy(arena, &(struct batch){.type = type}, 1, sizeof **list);
    struct batch *batch = *list;
    struct cell first = {batch, batch->value_count};
    *ARENA_APPEND(arena, batch->references, batch->reference_count) = reference;
    for (size_t i = 0; i < count; i++)
        batch->values = arena_grow(arena, batch->values, batch->value_count++, type->size);
    return first;
}

static void *address_of(struct cell cell)
{
    return (char *)cell.batch->values + cell.index * cell.batch->type->size;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut to their low bytes");

double cell_load(struct cell cell)
{
    const struct type *type = cell.batch->type;
    const void *value = address_of(cell);
    if (type->kind == KIND_REAL)
        return type->size == sizeof(double) ? *(const double *)value : *(const float *)value;
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * type->size - 1);
    memcpy(&bits, value, type->size);
    if (type->kind == KIND_BOOLEAN)
        return bits != 0;
    return type->kind == KIND_SIGNED ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

bool cell_store(struct cell cell, double value)
{
    const struct type *type = cell.batch->type;
    if (type->kind == KIND_REAL && type->size == sizeof(double)) {
        *(double *)address_of(cell) = value;
        return true;
    }
    if (type->kind == KIND_REAL) {
        *(float *)address_of(cell) = (float)fmax(-FLT_MAX, fmin(FLT_MAX, value));
        return fabs(value) <= FLT_MAX;
    }
    value = type->kind == KIND_BOOLEAN ? value != 0 : round(value);
    bool is_signed = type->kind == KIND_SIGNED;
    double beyond = ldexp(1, 8 * (int)type->size - is_signed);
    if (!(value < beyond && value >= (is_signed ? -beyond : 0)))
        return false;
    uint64_t bits = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(address_of(cell), &bits, type->size);
    return true;
}

/* Parses a 64-bit integer directly, since a double would lose its last digits. */
static bool parse_long(struct cell cell, const char *text)
{
    bool is_signed = cell.batch->type->kind == KIND_SIGNED;
    char *end;
    errno = 0;
    uint64_t bits = is_signed ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    *(uint64_t *)address_of(cell) = bits;
    return !errno && end > text && !*end && (is_signed || !strchr(text, '-'));
}

bool cell_parse(struct cell cell, const char *text)
{
    const struct type *type = cell.batch->type;
    double value;
    if (type->kind == KIND_STRING) {
        *(const char **)address_of(cell) = text;
        return true;
    }
    if (type->kind == KIND_BOOLEAN) {
        bool is_true = !strcasecmp(text, "true") || !strcmp(text, "1");
        return cell_store(cell, is_true) &&
               (is_true || !strcasecmp(text, "false") || !strcmp(text, "0"));
    }
    if (type->kind != KIND_REAL && type->size == sizeof(uint64_t))
        return parse_long(cell, text);
    return number_parse(text, &value) && (type->kind == KIND_REAL || value == round(value)) &&
           cell_store(cell, value);
}
