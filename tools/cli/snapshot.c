#include "tools/cli/snapshot.h"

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

static void select_anew(struct selection *selection)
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
    select_anew(selection);
    return 0;
}

struct snapshot snapshot_new(struct arena *arena, struct selection *selection)
{
    return (struct snapshot){.selection = selection, .arena = arena};
}

static bool copy_whole(struct snapshot *snapshot)
{
    const struct selection *selection = snapshot->selection;
    if (!snapshot->values || snapshot->room < selection->bytes) {
        snapshot->room += selection->bytes;
        snapshot->values = arena_alloc(snapshot->arena, snapshot->room, 1);
    }
    for (size_t i = 0; i < selection->count; i++) {
        const yoke_signal_info *signal = selection->signals[i];
        memcpy(snapshot->values + signal->offset / sizeof(double),
               yoke_values(&snapshot->frame, signal->signal), signal->size * sizeof(double));
    }
    return yoke_intact(&snapshot->frame);
}

int snapshot_take(struct snapshot *snapshot)
{
    struct selection *selection = snapshot->selection;
    for (;;) {
        int result = yoke_latest(selection->client, &snapshot->frame);
        if (result < 0)
            return result;
        if (snapshot->frame.generation != selection->generation) {
            uint64_t before = selection->generation;
            if ((result = yoke_refresh(selection->client)) < 0)
                return result;
            select_anew(selection);
            /* Otherwise the kernel ended between a directory and its first frame. */
            if (selection->generation != before)
                continue;
        }
        if (copy_whole(snapshot))
            return YOKE_OK;
    }
}

bool snapshot_recall(struct snapshot *snapshot, uint64_t number)
{
    return yoke_recall(snapshot->selection->client, number, &snapshot->frame) == YOKE_OK &&
           snapshot->frame.generation == snapshot->selection->generation && copy_whole(snapshot);
}

const double *snapshot_values(const struct snapshot *snapshot, const yoke_signal_info *signal)
{
    return snapshot->values + signal->offset / sizeof(double);
}
