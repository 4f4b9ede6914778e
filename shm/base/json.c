#include "shm/base/json.h"

#include <inttypes.h>
#include <math.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

static void put_string(FILE *out, const char *text)
{
    putc('"', out);
    while (*text) {
        unsigned char first = (unsigned char)*text;
        size_t size = text_character_size(text);
        if (!size)
            fputs("\\ufffd", out);
        else if (first == '"' || first == '\\')
            fprintf(out, "\\%c", first);
        else if (first < 0x20 || first == 0x7f)
            fprintf(out, "\\u%04x", first);
        else if (first == 0xc2 && (unsigned char)text[1] < 0xa0) /* C1 control characters */
            fprintf(out, "\\u%04x", (unsigned char)text[1]);
        else if (size == 1)
            putc(first, out);
        else
            fwrite(text, 1, size, out);
        text += size ? size : 1;
    }
    putc('"', out);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->after_value)
        putc(',', json->out);
    if (key) {
        put_string(json->out, key);
        putc(':', json->out);
    }
    json->after_value = true;
}

static void put_mark(struct json *json, char mark, bool ends_value)
{
    putc(mark, json->out);
    json->after_value = ends_value;
}

void json_begin_object(struct json *json, const char *key)
{
    begin_value(json, key);
    put_mark(json, '{', false);
}

void json_end_object(struct json *json)
{
    put_mark(json, '}', true);
}

void json_begin_array(struct json *json, const char *key)
{
    begin_value(json, key);
    put_mark(json, '[', false);
}

void json_end_array(struct json *json)
{
    put_mark(json, ']', true);
}

void json_text(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        put_string(json->out, text);
    else
        fputs("null", json->out);
}

void json_number(struct json *json, const char *key, double value)
{
    char text[NUMBER_BYTES];
    begin_value(json, key);
    if (value == 0 && signbit(value))
        fputs("-0.0", json->out); /* many readers take "-0" for an integer, and lose the sign */
    else
        fputs(isfinite(value) ? number_format(text, value) : "null", json->out);
}

void json_whole(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_numbers(struct json *json, const char *key, const double *values, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, values[i]);
    json_end_array(json);
}

void json_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_end_array(json);
}

void json_end_line(struct json *json)
{
    put_mark(json, '\n', false);
}
