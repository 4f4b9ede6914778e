/* The newest frame, with the recent past of the signals that are plotted; and the status. */
#include "adapters/viewer/server/view.h"

enum { MAX_SIGNALS = 16, MAX_SAMPLES = 256, MAX_SAMPLE_BYTES = 1 << 20, ATTEMPTS = 8 };

struct plotted {
    const yoke_signal_info *signals[MAX_SIGNALS];
    size_t count, row_bytes;
    struct ros_buffer samples;
};

/* A row is the time, then each signal's values. */
static bool add_sample(struct plotted *plotted, const yoke_frame *frame)
{
    struct ros_buffer *samples = &plotted->samples;
    size_t before = samples->size;
    ros_buffer_append(samples, &frame->time, sizeof frame->time);
    for (size_t i = 0; i < plotted->count; i++)
        ros_buffer_append(samples, yoke_values(frame, plotted->signals[i]->signal),
                          plotted->signals[i]->size * sizeof(double));
    if (!yoke_intact(frame))
        samples->size = before;
    return samples->size > before;
}

static void add_past(yoke_client *client, struct plotted *plotted, const yoke_frame *newest,
                     uint64_t after)
{
    uint64_t most = MAX_SAMPLE_BYTES / plotted->row_bytes;
    most = most < MAX_SAMPLES ? most : MAX_SAMPLES;
    if (after >= newest->number)
        return;
    yoke_frame past;
    for (uint64_t number = newest->number - after > most ? newest->number - most : after + 1;
         number < newest->number; number++)
        if (yoke_recall(client, number, &past) >= 0 && past.epoch == newest->epoch &&
            past.generation == newest->generation)
            add_sample(plotted, &past);
}

static bool copy_frame(yoke_client *client, struct ros_buffer *poses, struct plotted *plotted,
                       const yoke_frame *frame, uint64_t after)
{
    poses->size = plotted->samples.size = 0;
    add_past(client, plotted, frame, after);
    const yoke_link_info *link;
    for (size_t i = 0; (link = yoke_link_at(client, i)); i++)
        ros_buffer_append(poses, yoke_values(frame, link->pose), 7 * sizeof(double));
    return add_sample(plotted, frame);
}

static int read_plotted(const yoke_client *client, const cJSON *indices, struct plotted *plotted,
                        struct report *report)
{
    const cJSON *index;
    cJSON_ArrayForEach(index, indices)
    {
        const yoke_signal_info *info = yoke_signal_at(client, view_whole(index));
        if (!info || plotted->count == MAX_SIGNALS)
            return report_error(report, NOWHERE, "signals is wrong; expected up to %d indices",
                                MAX_SIGNALS);
        plotted->signals[plotted->count++] = info;
        plotted->row_bytes += info->size * sizeof(double);
    }
    return 0;
}

/* Without `poses` the reply means that the caller's directory is old, or that the kernel
 * overwrote the frame at every attempt. */
static int answer_frame(const struct invocation *in)
{
    struct ros_buffer poses = {0};
    yoke_client *client = in->node->client;
    struct plotted plotted = {.row_bytes = sizeof(double)};
    bool current = view_is_current(in), whole = false;
    if (current && read_plotted(client, view_argument(in, "signals"), &plotted, in->report) < 0)
        return -1;
    uint64_t generation = yoke_world(client)->generation;
    uint64_t after = view_whole(view_argument(in, "after"));
    yoke_frame frame;
    for (int attempt = 0; current && !whole && attempt < ATTEMPTS; attempt++) {
        current = yoke_latest(client, &frame) >= 0 && frame.generation == generation;
        whole = current && copy_frame(client, &poses, &plotted, &frame, attempt ? SIZE_MAX : after);
    }
    if (!current)
        in->node->next_check_ns = 0; /* look at the directory now */
    json_whole(in->json, "generation", generation);
    if (whole) {
        json_whole(in->json, "number", frame.number);
        json_whole(in->json, "epoch", frame.epoch);
        json_whole(in->json, "step", frame.step);
        json_number(in->json, "time", frame.time);
        ros_buffer_base64(in->out, "poses", poses.bytes, poses.size);
        ros_buffer_base64(in->out, "samples", plotted.samples.bytes, plotted.samples.size);
    }
    ros_buffer_free(&poses);
    ros_buffer_free(&plotted.samples);
    return 0;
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

static int answer_status(const struct invocation *in)
{
    const yoke_status_info *status = yoke_status(in->node->client);
    json_text(in->json, "state", yoke_state_name(status->state));
    json_text(in->json, "fault", status->fault);
    json_whole(in->json, "steps", status->steps);
    json_number(in->json, "clock", (double)clock_now() / SECOND);
    json_texts(in->json, "waiting_for", status->waiting_for, status->waiting_count);
    json_begin_array(in->json, "participants");
    for (size_t i = 0; i < status->participant_count; i++)
        write_participant(in->json, status->participants[i]);
    json_end_array(in->json);
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/frame", answer_frame, state);
    view_serve(node, "/view/status", answer_status, state);
}

const struct ros_module view_state_module = {.advertise = advertise};
