#include "adapters/record/write/write.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "shm/base/csv.h"
#include "shm/base/hash.h"
#include "shm/base/text.h"

struct settings {
    const char *file;
    bool json, csv;
    struct words only;
};

#define AT(member) offsetof(struct settings, member)
static const struct usage USAGE = {
    "yoke dump --file FILE.mcap [FLAGS]",
    "Prints every frame of a recording, or without --csv and --json a summary.\n",
    (const struct flag[]){
        {"file", FLAG_TEXT, AT(file), "FILE", "the recording"},
        {"csv", FLAG_SWITCH, AT(csv), NULL, "a header, then one row for each frame"},
        {"json", FLAG_SWITCH, AT(json), NULL, "one line of JSON for each frame"},
        {"only", FLAG_LIST, AT(only), "GLOB", "only the signals that match; repeatable"},
        {0},
    },
};

struct exporter {
    struct settings settings;
    struct playback playback;
    bool *matched; /* for each glob: it has met a signal */
    const struct stored_signal **chosen;
    size_t chosen_count;
    uint64_t columns; /* the hash of the last CSV header */
};

static void choose_signals(struct exporter *exporter)
{
    const struct stored_signals *signals = &exporter->playback.signals;
    struct words globs = exporter->settings.only;
    exporter->chosen =
        ARENA_NEW(&exporter->playback.signals_arena, const struct stored_signal *, signals->count);
    exporter->chosen_count = 0;
    for (size_t i = 0; i < signals->count; i++) {
        const char *path = signals->items[i].path;
        bool wanted = globs.count == 0;
        for (size_t g = 0; g < globs.count; g++)
            if (!strcmp(globs.items[g], path) || !fnmatch(globs.items[g], path, FNM_LEADING_DIR))
                wanted = exporter->matched[g] = true;
        if (wanted)
            exporter->chosen[exporter->chosen_count++] = &signals->items[i];
    }
}

static uint64_t hash_columns(const struct exporter *exporter)
{
    uint64_t sum = HASH_START;
    for (size_t s = 0; s < exporter->chosen_count; s++) {
        const struct stored_signal *signal = exporter->chosen[s];
        sum = signal->labels.count ? hash_text(sum, signal->path) : sum;
        for (size_t i = 0; i < signal->labels.count; i++)
            sum = hash_text(sum, stored_label(signal, i));
    }
    return sum;
}

/* Prints the header at first, and again whenever the columns have changed. */
static void print_header(struct exporter *exporter)
{
    uint64_t columns = hash_columns(exporter);
    if (columns == exporter->columns)
        return;
    exporter->columns = columns;
    csv_begin_header(stdout);
    for (size_t s = 0; s < exporter->chosen_count; s++)
        for (size_t i = 0; i < exporter->chosen[s]->labels.count; i++)
            csv_heading(stdout, exporter->chosen[s]->path, stored_label(exporter->chosen[s], i));
    putchar('\n');
}

static void print_row(const struct exporter *exporter, const struct stored_frame *frame)
{
    csv_begin_row(stdout, frame->step, frame->seconds);
    for (size_t s = 0; s < exporter->chosen_count; s++)
        for (size_t i = 0; i < exporter->chosen[s]->labels.count; i++)
            csv_value(stdout, stored_values(frame)[exporter->chosen[s]->first + i]);
    putchar('\n');
}

static void print_json(const struct exporter *exporter, const struct stored_frame *frame)
{
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    json_text(&json, "name", exporter->playback.metadata.name);
    json_text(&json, "engine", exporter->playback.metadata.engine);
    json_text(&json, "mode", exporter->playback.metadata.mode);
    json_whole(&json, "step", frame->step);
    json_number(&json, "time", frame->seconds);
    json_whole(&json, "epoch", frame->epoch);
    json_begin_object(&json, "signals");
    for (size_t s = 0; s < exporter->chosen_count; s++) {
        const struct stored_signal *signal = exporter->chosen[s];
        json_begin_object(&json, signal->path);
        json_texts(&json, "labels", signal->labels.items, signal->labels.count);
        json_texts(&json, "units", signal->units.items, signal->labels.count);
        json_numbers(&json, "values", stored_values(frame) + signal->first, signal->labels.count);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static void print_printable(char *line)
{
    text_make_printable(line);
    puts(line);
}

static void print_summary(const struct exporter *exporter, struct arena *arena)
{
    const struct playback *playback = &exporter->playback;
    const struct metadata *from = &playback->metadata;
    print_printable(arena_format(arena, "%s: %s on %s %s, recorded by Yoke %s", from->name,
                                 from->mode, from->engine, from->engine_version, from->yoke));
    printf("%" PRIu64 " frames, %" PRIu64 " commands, %" PRIu64 " frames lost in %" PRIu64
           " gaps\n",
           playback->frames, playback->commands, playback->lost_frames, playback->gaps);
    for (size_t s = 0; s < exporter->chosen_count; s++)
        print_printable(arena_format(arena, "  %s (%zu)", exporter->chosen[s]->path,
                                     exporter->chosen[s]->labels.count));
}

/* A signal may come into the world late, so a glob can only be refused at the end. */
static int check_globs(const struct exporter *exporter, struct report *report)
{
    const struct stored_signals *signals = &exporter->playback.signals;
    for (size_t g = 0; g < exporter->settings.only.count; g++) {
        if (exporter->matched[g])
            continue;
        struct hint hint = {.wrong = exporter->settings.only.items[g]};
        for (size_t i = 0; i < signals->count; i++)
            hint_offer(&hint, signals->items[i].path);
        return report_error(report, exporter->playback.reader.place, "no signal matches '%s'; %s",
                            hint.wrong, hint_text(&hint));
    }
    return 0;
}

static int print_frames(struct exporter *exporter, struct report *report)
{
    const struct settings *settings = &exporter->settings;
    struct event event;
    int result = 0;
    while (!ferror(stdout) && (result = playback_next(&exporter->playback, &event, report)) > 0) {
        if (event.kind == TOPIC_SIGNALS)
            choose_signals(exporter);
        if (exporter->chosen_count == 0 && settings->only.count)
            continue;
        if (event.kind == TOPIC_SIGNALS && settings->csv)
            print_header(exporter);
        else if (event.kind == TOPIC_FRAMES && settings->csv)
            print_row(exporter, &event.frame);
        else if (event.kind == TOPIC_FRAMES && settings->json)
            print_json(exporter, &event.frame);
    }
    return result == 0 ? check_globs(exporter, report) : result;
}

int export_recording(char **words, struct arena *arena, struct report *report)
{
    struct exporter exporter = {0};
    const struct settings *settings = &exporter.settings;
    struct arguments found;
    int result = options_parse(&USAGE, words, &exporter.settings, &found, arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (!settings->file || found.operands.count || (settings->csv && settings->json))
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE,
                           "usage: yoke dump --file FILE.mcap [--csv | --json]");
    exporter.matched = ARENA_NEW(arena, bool, settings->only.count);
    if ((result = playback_open(&exporter.playback, settings->file, report)) == 0)
        result = print_frames(&exporter, report);
    if (result == 0 && !settings->csv && !settings->json)
        print_summary(&exporter, arena);
    else if (result == 0 && exporter.playback.lost_frames)
        report_warning(report, exporter.playback.reader.place,
                       "%" PRIu64 " frames are missing, where the recorder fell behind",
                       exporter.playback.lost_frames);
    int status = result < 0 ? EXIT_BAD_INPUT : 0;
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = report_exit(EXIT_RUN_FAILED, report, NOWHERE, "yoke dump: cannot write: %s",
                             strerror(errno));
    playback_close(&exporter.playback);
    return status;
}
