/* The newest image or cloud. A sensor stays subscribed to only while a page keeps asking for it. */
#include <string.h>

#include "adapters/lib/jpeg.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

enum { MAX_LEASES = 16 };
#define LEASE_NS (2 * SECOND)

struct lease {
    char sensor[NAME_BYTES];
    yoke_subscription *subscription; /* NULL: the lease is free */
    int64_t until_ns;
};

struct leases {
    struct lease each[MAX_LEASES];
    struct jpeg_encoder jpeg;
    struct ros_buffer cloud;
};

static struct lease *renew(struct ros_node *node, struct leases *leases, const char *sensor,
                           struct report *report)
{
    struct lease *found = NULL;
    for (struct lease *lease = leases->each; lease < leases->each + MAX_LEASES; lease++)
        if (lease->subscription ? !strcmp(lease->sensor, sensor) : !found)
            found = lease;
    if (!found || (!found->subscription &&
                   yoke_subscribe(node->client, sensor, YOKE_NEWEST, &found->subscription) < 0)) {
        report_keep(report, NOWHERE, "%s", found ? yoke_error() : "16 sensors are shown already");
        return NULL;
    }
    text_copy(found->sensor, sizeof found->sensor, sensor);
    found->until_ns = clock_now() + LEASE_NS;
    return found;
}

/* x y z time for each point, from which the page puts it where it was measured. */
static bool encode_cloud(struct ros_buffer *cloud, const yoke_capture *capture)
{
    cloud->size = 0;
    for (size_t i = 0; i < capture->point_count; i++) {
        const yoke_point *point = &capture->points[i];
        float values[] = {point->x, point->y, point->z, point->time};
        ros_buffer_append(cloud, values, sizeof values);
    }
    return true;
}

static int answer_capture(const struct invocation *in)
{
    struct leases *leases = in->service->context;
    const char *sensor = cJSON_GetStringValue(view_argument(in, "sensor"));
    if (!sensor)
        return report_error(in->report, NOWHERE, "sensor is missing; expected OBJECT/SENSOR");
    const struct lease *lease = renew(in->node, leases, sensor, in->report);
    if (!lease)
        return -1;
    yoke_capture capture;
    bool is_new =
        yoke_capture_latest(lease->subscription, &capture) >= 0 &&
        capture.epoch >= in->node->epoch &&
        capture.number != view_whole(view_argument(in, "after")) &&
        (capture.rgb ? jpeg_encode(&leases->jpeg, &capture, (int)in->node->settings->quality)
                     : encode_cloud(&leases->cloud, &capture)) &&
        yoke_capture_intact(&capture);
    if (is_new) {
        json_whole(in->json, "number", capture.number);
        json_whole(in->json, "epoch", capture.epoch);
        json_number(in->json, "time", capture.time);
        json_numbers(in->json, "pose", capture.pose, 7);
        const struct ros_buffer *data = capture.rgb ? &leases->jpeg.out : &leases->cloud;
        ros_buffer_base64(in->out, "data", data->bytes, data->size);
    }
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/capture", answer_capture, state);
}

static void end_old_leases(struct ros_node *node, void *state)
{
    (void)node;
    struct leases *leases = state;
    int64_t now = clock_now();
    for (struct lease *lease = leases->each; lease < leases->each + MAX_LEASES; lease++) {
        if (lease->subscription && now > lease->until_ns) {
            yoke_unsubscribe(lease->subscription);
            lease->subscription = NULL;
        }
    }
}

static void close_leases(struct ros_node *node, void *state)
{
    (void)node;
    struct leases *leases = state;
    ros_buffer_free(&leases->cloud);
    jpeg_encoder_free(&leases->jpeg);
}

const struct ros_module view_captures_module = {sizeof(struct leases), advertise, end_old_leases,
                                                close_leases};
