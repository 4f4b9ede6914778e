/* The output is the rows, then a line of JSON that describes them, then that line's place as a
 * uint64. A row is doubles: the epoch, the step, the time, and a value for each column that was
 * known by then. `blocks` has the [rows, columns] of each stretch of rows that are equally wide. */
#include "adapters/record/diff/diff.h"

#include "shm/base/json.h"

struct block {
    uint64_t rows, columns;
};

static void describe(const struct steps *steps, const struct block *blocks, size_t count)
{
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    json_whole(&json, "lost", steps->playback.lost_frames);
    json_begin_array(&json, "columns");
    for (size_t i = 0; i < steps->columns->count; i++) {
        const struct column *column = steps->columns->items[i];
        json_texts(&json, NULL, (const char *[]){column->path, column->label, column->unit}, 3);
    }
    json_end_array(&json);
    json_begin_array(&json, "blocks");
    for (size_t i = 0; i < count; i++) {
        json_begin_array(&json, NULL);
        json_whole(&json, NULL, blocks[i].rows);
        json_whole(&json, NULL, blocks[i].columns);
        json_end_array(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

int write_table(const char *file, struct columns *columns, struct report *report)
{
    struct steps steps;
    struct block *blocks = NULL;
    size_t count = 0;
    uint64_t written = 0;
    int result = steps_open(&steps, file, columns, 1, report);
    while (result >= 0 && !ferror(stdout) && (result = steps_next(&steps, report)) > 0) {
        if (count == 0 || blocks[count - 1].columns != steps.width)
            ARENA_APPEND(&columns->arena, blocks, count)->columns = steps.width;
        blocks[count - 1].rows++;
        double clock[] = {(double)steps.epoch, (double)steps.step, steps.time};
        fwrite(clock, sizeof clock, 1, stdout);
        fwrite(steps.values, sizeof(double), steps.width, stdout);
        written += sizeof clock + steps.width * sizeof(double);
    }
    describe(&steps, blocks, count);
    fwrite(&written, sizeof written, 1, stdout);
    steps_close(&steps);
    return result;
}
