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

static struct lease *renew(struct ros_node *node, struct lease *leases, const char *sensor,
                           struct report *report)
{
    struct lease *found = NULL;
    for (struct lease *lease = leases; lease < leases + MAX_LEASES; lease++)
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
    for (size_t i = 0; i < capture->point_count; i++) {
        const yoke_point *point = &capture->points[i];
        float values[] = {point->x, point->y, point->z, point->time};
        ros_buffer_append(cloud, values, sizeof values);
    }
    return true;
}

static int answer_capture(const struct invocation *in)
{
    const char *sensor = cJSON_GetStringValue(view_argument(in, "sensor"));
    if (!sensor)
        return report_error(in->report, NOWHERE, "sensor is missing; expected OBJECT/SENSOR");
    const struct lease *lease = renew(in->node, in->service->context, sensor, in->report);
    if (!lease)
        return -1;
    yoke_capture capture;
    struct ros_buffer data = {0};
    bool is_new = yoke_capture_latest(lease->subscription, &capture) >= 0 &&
                  capture.epoch >= in->node->epoch &&
                  capture.number != view_whole(view_argument(in, "after")) &&
                  (capture.depth ? jpeg_encode(&data, &capture, (int)in->node->settings->quality)
                                 : encode_cloud(&data, &capture)) &&
                  yoke_capture_intact(&capture);
    if (is_new) {
        json_whole(in->json, "number", capture.number);
        json_whole(in->json, "epoch", capture.epoch);
        json_number(in->json, "time", capture.time);
        json_numbers(in->json, "pose", capture.pose, 7);
        ros_buffer_base64(in->out, "data", data.bytes, data.size);
    }
    ros_buffer_free(&data);
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/capture", answer_capture, state);
}

static void end_old_leases(struct ros_node *node, void *state)
{
    (void)node;
    struct lease *leases = state;
    int64_t now = clock_now();
    for (struct lease *lease = leases; lease < leases + MAX_LEASES; lease++) {
        if (lease->subscription && now > lease->until_ns) {
            yoke_unsubscribe(lease->subscription);
            lease->subscription = NULL;
        }
    }
}

const struct ros_module view_captures_module = {MAX_LEASES * sizeof(struct lease), advertise,
                                                end_old_leases, NULL};
