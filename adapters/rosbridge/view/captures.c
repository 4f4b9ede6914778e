/* The newest image or cloud. A sensor stays subscribed to only while a page keeps asking for it. */
#include <string.h>
#include <turbojpeg.h>

#include "adapters/rosbridge/view/view.h"
#include "shm/util/text.h"

enum { MAX_LEASES = 16 };
#define LEASE_NS (2 * SECOND)

struct lease {
    char sensor[NAME_BYTES];
    yoke_subscription *subscription; /* NULL: the lease is free */
    int64_t until_ns;
};

struct leases {
    struct lease each[MAX_LEASES];
    tjhandle compressor;
    struct ros_buffer encoded;
};

static struct lease *renew(struct bridge *bridge, struct leases *leases, const char *sensor,
                           struct report *report)
{
    struct lease *found = NULL;
    for (struct lease *lease = leases->each; lease < leases->each + MAX_LEASES; lease++)
        if (lease->subscription ? !strcmp(lease->sensor, sensor) : !found)
            found = lease;
    if (!found || (!found->subscription &&
                   yoke_subscribe(bridge->client, sensor, YOKE_NEWEST, &found->subscription) < 0)) {
        report_keep(report, NOWHERE, "%s", found ? yoke_error() : "16 sensors are shown already");
        return NULL;
    }
    text_copy(found->sensor, sizeof found->sensor, sensor);
    found->until_ns = clock_now() + LEASE_NS;
    return found;
}

static bool encode_image(struct leases *leases, const yoke_capture *capture, int quality)
{
    int width = (int)capture->width, height = (int)capture->height;
    unsigned long size = tjBufSize(width, height, TJSAMP_420);
    unsigned char *to = ros_buffer_extend(&leases->encoded, size);
    if (!leases->compressor)
        leases->compressor = tjInitCompress();
    int result = tjCompress2(leases->compressor, capture->rgb, width, 0, height, TJPF_RGB, &to,
                             &size, TJSAMP_420, quality, TJFLAG_NOREALLOC);
    leases->encoded.size = size;
    return result == 0;
}

/* x y z time for each point, from which the page puts it where it was measured. */
static bool encode_cloud(struct leases *leases, const yoke_capture *capture)
{
    for (size_t i = 0; i < capture->point_count; i++) {
        const yoke_point *point = &capture->points[i];
        float values[] = {point->x, point->y, point->z, point->time};
        ros_buffer_append(&leases->encoded, values, sizeof values);
    }
    return true;
}

static int answer_capture(struct bridge *bridge, const struct service *service,
                          const struct call *call, const cJSON *arguments, struct report *report)
{
    struct leases *leases = service->context;
    const char *sensor = cJSON_GetStringValue(view_argument(arguments, "sensor"));
    if (!sensor)
        return report_error(report, NOWHERE, "sensor is missing; expected OBJECT/SENSOR");
    const struct lease *lease = renew(bridge, leases, sensor, report);
    if (!lease)
        return -1;
    yoke_capture capture;
    leases->encoded.size = 0;
    bool is_news = yoke_capture_latest(lease->subscription, &capture) >= 0 &&
                   capture.epoch >= bridge->epoch &&
                   capture.number != view_whole(view_argument(arguments, "after")) &&
                   (capture.rgb ? encode_image(leases, &capture, (int)bridge->settings->quality)
                                : encode_cloud(leases, &capture)) &&
                   yoke_capture_intact(&capture);
    struct packet *packet = reply_begin(&bridge->hub, call);
    if (is_news) {
        json_whole(&packet->buffer.json, "number", capture.number);
        json_whole(&packet->buffer.json, "epoch", capture.epoch);
        json_number(&packet->buffer.json, "time", capture.time);
        json_numbers(&packet->buffer.json, "pose", capture.pose, 7);
        ros_buffer_base64(&packet->buffer, "data", leases->encoded.bytes, leases->encoded.size);
    }
    reply_send(&bridge->hub, call, packet);
    return 0;
}

static int offer_leases(struct bridge *bridge, void *state, struct report *report)
{
    (void)report;
    view_offer(bridge, "/view/capture", answer_capture, state);
    return 0;
}

static void end_old_leases(struct bridge *bridge, void *state)
{
    (void)bridge;
    struct leases *leases = state;
    int64_t now = clock_now();
    for (struct lease *lease = leases->each; lease < leases->each + MAX_LEASES; lease++) {
        if (lease->subscription && now > lease->until_ns) {
            yoke_unsubscribe(lease->subscription);
            lease->subscription = NULL;
        }
    }
}

static void close_leases(struct bridge *bridge, void *state)
{
    (void)bridge;
    struct leases *leases = state;
    ros_buffer_free(&leases->encoded);
    if (leases->compressor)
        tjDestroy(leases->compressor);
}

const struct part view_captures_part = {sizeof(struct leases), offer_leases, end_old_leases,
                                        close_leases};
