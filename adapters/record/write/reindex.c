#include "adapters/record/write/write.h"

#include <errno.h>
#include <inttypes.h>

#include "shm/base/output.h"

static bool has_its_end(FILE *file)
{
    char last[MCAP_MAGIC_BYTES];
    bool is_whole = fseek(file, -MCAP_MAGIC_BYTES, SEEK_END) == 0 && ftell(file) > 0 &&
                    fread(last, sizeof last, 1, file) == 1 &&
                    !memcmp(last, MCAP_MAGIC, sizeof last);
    rewind(file);
    return is_whole;
}

/* Reads it as a replay would, so that only a recording that is sound up to its end is replaced. */
static int check(const char *name, bool *is_whole, uint64_t *frames, struct report *report)
{
    struct playback playback;
    struct event event;
    FILE *warnings = report->warnings;
    if (playback_open(&playback, name, report) < 0)
        return -1;
    *is_whole = has_its_end(playback.reader.in);
    report->warnings = NULL;
    int result;
    while ((result = playback_next(&playback, &event, report)) > 0)
        continue;
    report->warnings = warnings;
    *frames = playback.frames;
    playback_close(&playback);
    return result;
}

static int copy_records(const char *name, struct mcap_writer *writer, struct report *report)
{
    struct playback playback;
    enum mcap_opcode opcode;
    struct span content;
    if (playback_open(&playback, name, report) < 0)
        return -1;
    int result = 0;
    while (!writer->error && (result = mcap_next(&playback.reader, &opcode, &content, report)) > 0)
        if (!mcap_copy_record(writer, opcode, content)) {
            result = mcap_damaged(&playback.reader, "`yoke record` writes no such record", report);
            break;
        }
    playback_close(&playback);
    return result < 0 ? -1 : 0;
}

int reindex(const char *name, struct report *report)
{
    struct output output;
    struct mcap_writer writer;
    bool is_whole;
    uint64_t frames;
    if (check(name, &is_whole, &frames, report) < 0)
        return EXIT_BAD_INPUT;
    if (is_whole) {
        printf("it has its index already: %" PRIu64 " frames\n", frames);
        return 0;
    }
    int file = output_open(&output, name, OUTPUT_RECORDING,
                           (struct output_rules){.overwrite = true, .report = report});
    if (file < 0)
        return EXIT_BAD_INPUT;
    mcap_open(&writer, file, "yoke " YOKE_VERSION);
    int status = copy_records(name, &writer, report) < 0 ? EXIT_BAD_INPUT : 0;
    int error = mcap_close(&writer);
    if (status == 0 && error)
        status = report_exit(EXIT_RUN_FAILED, report, (struct place){name, 0},
                             "cannot write a copy beside it: %s; it is unchanged", strerror(error));
    if (status == 0 && output_keep(&output) < 0)
        status = EXIT_RUN_FAILED;
    output_discard(&output);
    if (status == 0)
        printf("it has an index again: %" PRIu64 " frames\n", frames);
    return status;
}
