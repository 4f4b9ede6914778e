/* The actions of `yoke ctl` that move along the timeline, and print it. */
#include <math.h>

#include "shm/base/json.h"
#include "shm/base/number.h"
#include "tools/cli/ctl.h"

static const char *kind_name(yoke_mark_kind kind)
{
    return kind == YOKE_MARK_RESET ? "reset" : kind == YOKE_MARK_FAULT ? "fault" : "command";
}

/* Says so if the run may have gone to an earlier step than the one that was asked for. */
static int note_thinning(const struct request *request, int result, double dense_from)
{
    const yoke_timeline_info *timeline = yoke_timeline(request->client);
    if (result == YOKE_OK && timeline->wanted < dense_from)
        log_line("yoke ctl: only some steps from so long ago are kept, and this is the one at %s "
                 "s; a larger limits.history keeps more",
                 NUMBER(timeline->wanted - timeline->offset));
    return result;
}

int ctl_rewind(const struct request *request)
{
    double dense_from = yoke_timeline(request->client)->dense_from;
    return note_thinning(request, yoke_rewind(request->client, request->values[0]), dense_from);
}

int ctl_seek(const struct request *request)
{
    double dense_from = yoke_timeline(request->client)->dense_from;
    return note_thinning(request, yoke_seek(request->client, request->values[0]), dense_from);
}

static void print_json(const yoke_timeline_info *timeline)
{
    struct json *json = &(struct json){.out = stdout};
    json_begin_object(json, NULL);
    json_text(json, "unavailable", timeline->unavailable);
    json_number(json, "begin", timeline->begin);
    json_number(json, "dense_from", timeline->dense_from);
    json_number(json, "position", timeline->position);
    json_number(json, "end", timeline->end);
    json_bool(json, "is_replay", timeline->is_replay);
    json_begin_array(json, "marks");
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const yoke_mark *mark = timeline->marks[i];
        json_begin_object(json, NULL);
        json_text(json, "kind", kind_name(mark->kind));
        json_number(json, "position", mark->position);
        json_number(json, "time", mark->time);
        json_text(json, "text", mark->text);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
}

/* After a reset, the time that `seek` takes is not the position. */
static void end_line_with_time(const struct request *request, double position, double time)
{
    if (fabs(position - time) > yoke_world(request->client)->step_size / 2)
        printf(" (time %s s)", NUMBER(time));
    putchar('\n');
}

int ctl_timeline(const struct request *request)
{
    const yoke_timeline_info *timeline = yoke_timeline(request->client);
    if (request->json) {
        print_json(timeline);
        return YOKE_OK;
    }
    if (*timeline->unavailable) {
        puts(timeline->unavailable);
        return YOKE_OK;
    }
    printf("%s from %s s to %s s, now at %s s", timeline->is_replay ? "a replay" : "a live run",
           NUMBER(timeline->begin), NUMBER(timeline->end), NUMBER(timeline->position));
    end_line_with_time(request, timeline->position, timeline->position - timeline->offset);
    if (timeline->dense_from > timeline->begin)
        printf("only some steps before %s s are kept\n", NUMBER(timeline->dense_from));
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const yoke_mark *mark = timeline->marks[i];
        printf("%10s s  %-7s  %s", NUMBER(mark->position), kind_name(mark->kind), mark->text);
        end_line_with_time(request, mark->position, mark->time);
    }
    return YOKE_OK;
}
