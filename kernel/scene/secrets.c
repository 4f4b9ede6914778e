/* A scene's text without its tokens, for the copy that recordings and exported FMUs carry. It is
 * written from the parsed tree, so that no encoding, escape, alias or comment can keep one. */
#include <stdlib.h>
#include <string.h>

#include "kernel/scene/secrets.h"
#include "shm/base/json.h"
#include "shm/base/options.h"

struct writer {
    FILE *out;
    int line;
    struct arena *arena;
};

/* NOLINTBEGIN(misc-no-recursion): a document's depth is limited. */
static bool has_secret(const char *key, const struct node *node)
{
    bool found = node->kind == NODE_SCALAR && options_is_secret(key, node->text);
    for (size_t i = 0; !found && i < node->count; i++)
        found =
            has_secret(node->entries[i].key ? node->entries[i].key : key, node->entries[i].value);
    return found;
}

static void write_text(const struct writer *writer, const char *text, size_t length)
{
    json_text(&(struct json){.out = writer->out}, NULL,
              arena_format(writer->arena, "%.*s", (int)length, text));
}

/* As JSON, which is YAML, with each entry on its old line. A setting that is a token is left out,
 * and a URL that has one loses its query. `depth` is 0 for the scene, and 2 for an adapter. */
static void write_node(struct writer *writer, const struct node *node, int depth, bool in_adapters)
{
    if (node->kind == NODE_NULL) {
        fputs(*node->text ? node->text : "null", writer->out);
        return;
    }
    if (node->kind == NODE_SCALAR) {
        bool is_secret = in_adapters && options_is_secret("", node->text);
        write_text(writer, node->text, strcspn(node->text, is_secret ? "?" : ""));
        return;
    }
    bool is_map = node->kind == NODE_MAP, is_first = true;
    fputc(is_map ? '{' : '[', writer->out);
    for (size_t i = 0; i < node->count; i++) {
        const struct entry *entry = &node->entries[i];
        if (is_map && in_adapters && depth >= 2 && options_is_secret(entry->key, ""))
            continue;
        fputs(is_first ? "" : ", ", writer->out);
        is_first = false;
        for (; writer->line < entry->place.line; writer->line++)
            fputs("\n ", writer->out);
        if (is_map) {
            write_text(writer, entry->key, strlen(entry->key));
            fputs(": ", writer->out);
        }
        write_node(writer, entry->value, depth + 1,
                   in_adapters || (depth == 0 && !strcmp(entry->key, "adapters")));
    }
    fputc(is_map ? '}' : ']', writer->out);
}
/* NOLINTEND(misc-no-recursion) */

const char *scene_without_secrets(const struct entry *root, struct arena *arena)
{
    const struct entry *adapters = entry_find(root, "adapters");
    if (!adapters || !has_secret("", adapters->value))
        return NULL;
    char *bytes;
    size_t size;
    struct writer writer = {open_memstream(&bytes, &size), 1, arena};
    if (writer.out)
        write_node(&writer, root->value, 0, false);
    if (!writer.out || fclose(writer.out) != 0)
        out_of_memory();
    const char *text = arena_format(arena, "%s\n", bytes);
    free(bytes);
    return text;
}
