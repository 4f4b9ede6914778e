/* The regions of a segment, and the places of signals in a frame. */
#include "tools/cli/print.h"
#include "tools/cli/table.h"

void print_layout(FILE *out, const struct selection *selection, struct arena *scratch)
{
    struct table regions = {.arena = scratch, .alignment = "llr"};
    table_row(&regions, "region", "writer", "offset", "count", "stride", "bytes", NULL);
    const yoke_region_info *region;
    for (size_t i = 0; (region = yoke_region_at(selection->client, i)); i++) {
        table_row(&regions, region->name, region->writer, NULL);
        table_cell(&regions, "%zu", region->offset);
        table_cell(&regions, "%zu", region->count);
        table_cell(&regions, "%zu", region->stride);
        table_cell(&regions, "%zu", region->count * region->stride);
    }
    table_print(&regions, out);
    putc('\n', out);

    struct table signals = {.arena = scratch, .alignment = "lr"};
    table_row(&signals, "signal", "offset", "elements", NULL);
    for (size_t i = 0; i < selection->count; i++) {
        table_row(&signals, selection->signals[i]->path, NULL);
        table_cell(&signals, "%zu", selection->signals[i]->offset);
        table_cell(&signals, "%zu", selection->signals[i]->size);
    }
    table_print(&signals, out);
}

void print_layout_json(FILE *out, const struct selection *selection)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_text(&json, "name", yoke_world(selection->client)->name);
    json_whole(&json, "history", yoke_world(selection->client)->history);
    json_begin_object(&json, "regions");
    const yoke_region_info *region;
    for (size_t i = 0; (region = yoke_region_at(selection->client, i)); i++) {
        json_begin_object(&json, region->name);
        json_text(&json, "writer", region->writer);
        json_whole(&json, "offset", region->offset);
        json_whole(&json, "count", region->count);
        json_whole(&json, "stride", region->stride);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_begin_object(&json, "signals");
    for (size_t i = 0; i < selection->count; i++) {
        json_begin_object(&json, selection->signals[i]->path);
        json_whole(&json, "offset", selection->signals[i]->offset);
        json_whole(&json, "size", selection->signals[i]->size);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}
