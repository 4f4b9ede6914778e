#include "tools/cli/frame_copy.h"

#include <fnmatch.h>
#include <string.h>

#include "shm/base/text.h"

/* A path also stands for all that lies below it. */
static bool matches(const char *glob, const char *path)
{
    return !strcmp(glob, path) || fnmatch(glob, path, FNM_LEADING_DIR) == 0;
}

static int check_glob(struct cli *cli, const yoke_client *client, const char *glob)
{
    const yoke_signal_info *signal;
    for (size_t i = 0; (signal = yoke_signal_at(client, i)); i++)
        if (matches(glob, signal->path))
            return 0;
    struct hint hint = {.wrong = glob};
    for (size_t i = 0; (signal = yoke_signal_at(client, i)); i++)
        hint_offer(&hint, signal->path);
    return cli_fail(cli, EXIT_BAD_INPUT, "no signal matches '%s'; %s", glob, hint_text(&hint));
}

static void apply_globs(struct selection *selection)
{
    struct words globs = selection->globs;
    arena_free(&selection->arena);
    *selection = (struct selection){selection->client, globs,
                                    .generation = yoke_world(selection->client)->generation};
    const yoke_signal_info *signal;
    for (size_t i = 0; (signal = yoke_signal_at(selection->client, i)); i++) {
        bool wanted = globs.count == 0;
        for (size_t g = 0; g < globs.count && !wanted; g++)
            wanted = matches(globs.items[g], signal->path);
        if (!wanted)
            continue;
        *ARENA_APPEND(&selection->arena, selection->signals, selection->count) = signal;
        size_t end = signal->offset + signal->size * sizeof(double);
        selection->bytes = end > selection->bytes ? end : selection->bytes;
    }
}

int select_signals(struct cli *cli, yoke_client *client, struct words globs,
                   struct selection *selection)
{
    *selection = (struct selection){.client = client, .globs = globs};
    for (size_t g = 0; g < globs.count; g++)
        if (check_glob(cli, client, globs.items[g]) != 0)
            return EXIT_BAD_INPUT;
    apply_globs(selection);
    return 0;
}

struct frame_copy frame_copy_new(struct arena *arena, struct selection *selection)
{
    return (struct frame_copy){.selection = selection, .arena = arena};
}

/* Returns false if the kernel overwrote the frame meanwhile. */
static bool copy_values(struct frame_copy *copy)
{
    const struct selection *selection = copy->selection;
    if (!copy->values || copy->capacity < selection->bytes) {
        copy->capacity += selection->bytes;
        copy->values = arena_alloc(copy->arena, copy->capacity, 1);
    }
    for (size_t i = 0; i < selection->count; i++) {
        const yoke_signal_info *signal = selection->signals[i];
        memcpy(copy->values + signal->offset / sizeof(double),
               yoke_values(&copy->frame, signal->signal), signal->size * sizeof(double));
    }
    return yoke_intact(&copy->frame);
}

int frame_copy_latest(struct frame_copy *copy)
{
    struct selection *selection = copy->selection;
    for (;;) {
        int result = yoke_latest(selection->client, &copy->frame);
        if (result < 0)
            return result;
        if (copy->frame.generation != selection->generation) {
            uint64_t before = selection->generation;
            if ((result = yoke_refresh(selection->client)) < 0)
                return result;
            apply_globs(selection);
            /* If the directory is still the same, the kernel ended before its first frame. */
            if (selection->generation != before)
                continue;
        }
        if (copy_values(copy))
            return YOKE_OK;
    }
}

bool frame_copy_recall(struct frame_copy *copy, uint64_t number)
{
    return yoke_recall(copy->selection->client, number, &copy->frame) == YOKE_OK &&
           copy->frame.generation == copy->selection->generation && copy_values(copy);
}

const double *frame_copy_values(const struct frame_copy *copy, const yoke_signal_info *signal)
{
    return copy->values + signal->offset / sizeof(double);
}
