/* The newest frame, with where the ghost is at that moment; and the status, with the timeline. */
#include <unistd.h>

#include "adapters/viewer/server/recording.h"
#include "adapters/viewer/server/view.h"

enum { ATTEMPTS = 8 };

/* Each link's pose, and then the signal that the page asks for, if any. */
static bool copy_frame(const yoke_client *client, const yoke_frame *frame,
                       const yoke_signal_info *signal, struct ros_buffer *out)
{
    out->size = 0;
    const yoke_link_info *link;
    for (size_t i = 0; (link = yoke_link_at(client, i)); i++)
        ros_buffer_append(out, yoke_values(frame, link->pose), 7 * sizeof(double));
    if (signal)
        ros_buffer_append(out, yoke_values(frame, signal->signal), signal->size * sizeof(double));
    return yoke_intact(frame);
}

static int write_ghost(const struct invocation *in, double position)
{
    struct recording *ghost = view_recordings[GHOST];
    if (recording_seek(ghost, position, in->report) < 0)
        return -1;
    const yoke_client *client = in->node->client;
    struct ros_buffer poses = {0};
    const yoke_link_info *link;
    for (size_t i = 0; (link = yoke_link_at(client, i)); i++) {
        char path[3 * NAME_BYTES];
        snprintf(path, sizeof path, "%s/links/%s/pose", yoke_object_at(client, link->object)->name,
                 link->name);
        recording_append(ghost, &(yoke_signal_info){path, .size = 7}, &poses);
    }
    ros_buffer_base64(in->out, "ghost", poses.bytes, poses.size);
    ros_buffer_free(&poses);
    return 0;
}

/* Without `values` the reply means that the caller has this frame already, that its directory is
 * old, or that there was no frame fit to show. */
static int answer_frame(const struct invocation *in)
{
    yoke_client *client = in->node->client;
    const yoke_signal_info *signal =
        yoke_signal_at(client, view_whole(view_argument(in, "signal")));
    uint64_t generation = yoke_world(client)->generation;
    bool current = view_is_current(in), whole = false;
    struct ros_buffer values = {0};
    yoke_frame frame = {0};
    for (int attempt = 0; current && !whole && attempt < ATTEMPTS; attempt++) {
        current = yoke_latest(client, &frame) >= 0 && frame.generation == generation;
        whole = current && copy_frame(client, &frame, signal, &values);
    }
    if (!current)
        in->node->next_check_ns = 0; /* look at the directory now */
    json_whole(in->json, "generation", generation);
    const yoke_timeline_info *timeline = yoke_timeline(client);
    double position = whole ? view_position(timeline, &frame) : NAN;
    int result = 0;
    if (!isnan(position) && frame.number != view_whole(view_argument(in, "after"))) {
        json_whole(in->json, "number", frame.number);
        json_whole(in->json, "epoch", frame.epoch);
        json_whole(in->json, "step", frame.step);
        json_number(in->json, "time", frame.time);
        json_number(in->json, "position", position);
        ros_buffer_base64(in->out, "values", values.bytes, values.size);
        /* Beside a live run, the ghost starts again at each reset. */
        if (view_recordings[GHOST])
            result = write_ghost(in, timeline->is_replay ? position : frame.time);
    }
    ros_buffer_free(&values);
    return result;
}

static void write_participant(struct json *json, const yoke_participant_info *participant)
{
    json_begin_object(json, NULL);
    json_text(json, "role", yoke_role_name(participant->role));
    json_text(json, "name", participant->name);
    json_bool(json, "awaited", participant->awaited);
    json_texts(json, "claims", participant->claims, participant->claim_count);
    json_number(json, "compute", participant->compute_median);
    json_whole(json, "misses", participant->misses);
    json_whole(json, "drops", participant->drops);
    json_end_object(json);
}

static void write_timeline(struct json *json, const yoke_timeline_info *timeline)
{
    static const char *const kinds[] = {
        [YOKE_MARK_RESET] = "reset", [YOKE_MARK_COMMAND] = "command", [YOKE_MARK_FAULT] = "fault"};
    json_begin_object(json, "timeline");
    json_text(json, "unavailable", timeline->unavailable);
    json_number(json, "begin", timeline->begin);
    json_number(json, "end", timeline->end);
    json_number(json, "dense_from", timeline->dense_from);
    json_bool(json, "is_replay", timeline->is_replay);
    json_bool(json, "at_end", timeline->at_end);
    json_bool(json, "awaits_viewer", timeline->awaits_viewer);
    json_begin_array(json, "marks");
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const yoke_mark *mark = timeline->marks[i];
        json_begin_object(json, NULL);
        json_text(json, "kind", (size_t)mark->kind < COUNT_OF(kinds) ? kinds[mark->kind] : "");
        json_number(json, "position", mark->position);
        json_number(json, "time", mark->time);
        json_text(json, "text", mark->text);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* A worker of this process is attached while it gives the page's own commands. */
static bool is_own_worker(const yoke_participant_info *participant)
{
    return participant->pid == getpid() && !participant->address;
}

static int answer_status(const struct invocation *in)
{
    const yoke_status_info *status = yoke_status(in->node->client);
    json_text(in->json, "state", yoke_state_name(status->state));
    json_text(in->json, "fault", status->fault);
    json_whole(in->json, "steps", status->steps);
    json_whole(in->json, "pending_steps", status->pending_steps);
    json_number(in->json, "speed", status->real_time_factor);
    json_number(in->json, "clock", (double)clock_now() / SECOND);
    json_texts(in->json, "waiting_for", status->waiting_for, status->waiting_count);
    json_begin_array(in->json, "participants");
    for (size_t i = 0; i < status->participant_count; i++)
        if (!is_own_worker(status->participants[i]))
            write_participant(in->json, status->participants[i]);
    json_end_array(in->json);
    write_timeline(in->json, yoke_timeline(in->node->client));
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/frame", answer_frame, state);
    view_serve(node, "/view/status", answer_status, state);
}

const struct ros_module view_state_module = {.advertise = advertise};
