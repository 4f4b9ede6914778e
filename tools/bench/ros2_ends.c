/* The ends of the ROS 2 benchmarks that are not a running Yoke. All stay on 127.0.0.1.
 *
 * `node` answers each /joint_states with /joint_commands. It then prints the median microseconds
 * from one state to the next, and the size of a state.
 *
 * `echo SIZE` answers each of those commands with SIZE bytes, from Fast DDS's listener.
 *
 * `images yoke` sends 640x480 images to another process, each when the last has come, and prints
 * the median microseconds. The adapter's code encodes and sends them. With `images bare`, Fast DDS
 * is given bytes that were made once.
 *
 * `scans COUNT` answers each /scan with a /cmd_vel for a circle, and after COUNT of them prints the
 * seconds from the first to the last. */
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/ros2/environment.h"
#include "adapters/ros2/graph.h"

enum { WARM_UP = 200, TRIPS = 3000, IMAGES = 300, WIDTH = 640, HEIGHT = 480 };
enum { STAMP_AT = 4 }; /* in the CDR of a message with a header */

static struct dds_settings settings = {.user_data = ""};
static struct dds_endpoint *_Atomic writer;
static struct ros_buffer outgoing;
static atomic_int matches;
static int64_t times_ns[WARM_UP + TRIPS + 1];
static int signals[2]; /* a pipe from a listener to whoever waits */

static struct dds_participant *join(void (*notify)(void *, const struct dds_event *))
{
    settings.notify = notify;
    struct dds_participant *participant = dds_open(&settings, &(struct dds_guid){0});
    if (!participant)
        errx(1, "cannot join the domain");
    return participant;
}

static struct dds_endpoint *open_end(struct dds_participant *participant, const char *topic,
                                     const struct ros_type *type, bool is_writer)
{
    struct dds_endpoint_settings wanted = {topic, dds_type_name((char[DDS_TYPE_BYTES]){0}, type),
                                           "", is_writer, .depth = 10};
    return dds_endpoint_open(participant, &wanted, &(struct dds_guid){0});
}

static void send_outgoing(void)
{
    dds_write(writer, &(struct dds_sample){outgoing.bytes, .size = outgoing.size});
}

static void signal_size(size_t size)
{
    if (write(signals[1], &size, sizeof size) < 0)
        err(1, "write");
}

static size_t await_size(void)
{
    size_t size;
    if (read(signals[0], &size, sizeof size) <= 0)
        errx(1, "the other end has gone");
    return size;
}

static void await_matches(int count)
{
    while (matches < count)
        usleep(1000);
    usleep(200000); /* for the other side to match too */
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static double median_interval_us(int64_t *times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        times[i] = times[i + 1] - times[i];
    qsort(times, count, sizeof *times, compare);
    int64_t median_ns = times[count / 2];
    return (double)median_ns / 1e3;
}

static void answer_state(void *listener, const struct dds_event *event)
{
    (void)listener;
    static size_t count;
    if (event->kind != DDS_SAMPLE || count == COUNT_OF(times_ns))
        return;
    times_ns[count++] = clock_now();
    memcpy(outgoing.bytes + STAMP_AT, (const char *)event->bytes + STAMP_AT,
           sizeof(struct ros_time));
    send_outgoing();
    if (count == COUNT_OF(times_ns))
        signal_size(event->size);
}

static void be_node(void)
{
    const char *names[] = {"joint1", "joint2", "joint3", "joint4", "joint5", "joint6", "joint7"};
    const double efforts[COUNT_OF(names)] = {0};
    struct ros_joint_state command = {.name = {names, COUNT_OF(names)},
                                      .effort = {efforts, COUNT_OF(names)}};
    ros_write_binary(&outgoing, &ros_joint_state_type, &command, ROS_2);
    struct dds_participant *participant = join(answer_state);
    writer = open_end(participant, "rt/joint_commands", &ros_joint_state_type, true);
    open_end(participant, "rt/joint_states", &ros_joint_state_type, false);
    size_t size = await_size();
    printf("%.2f %zu\n", median_interval_us(times_ns + WARM_UP, TRIPS), size);
}

static size_t scan_count;

static void answer_scan(void *listener, const struct dds_event *event)
{
    (void)listener;
    static size_t count;
    if (event->kind != DDS_SAMPLE || count == scan_count)
        return;
    times_ns[1] = clock_now();
    if (count++ == 0)
        times_ns[0] = times_ns[1];
    send_outgoing();
    if (count == scan_count)
        signal_size(event->size);
}

static void be_driver(size_t count)
{
    scan_count = count;
    ros_write_binary(&outgoing, &ros_twist_type, &(struct screw){{0.3, 0, 0}, {0, 0, 0.5}}, ROS_2);
    struct dds_participant *participant = join(answer_scan);
    writer = open_end(participant, "rt/cmd_vel", &ros_twist_type, true);
    open_end(participant, "rt/scan", &ros_laser_scan_type, false);
    await_size();
    printf("%.6f\n", (double)(times_ns[1] - times_ns[0]) / 1e9);
}

static void answer_command(void *listener, const struct dds_event *event)
{
    (void)listener;
    matches += event->kind == DDS_MATCHED;
    if (event->kind == DDS_SAMPLE)
        send_outgoing();
}

static void be_echo(size_t size)
{
    memset(ros_buffer_extend(&outgoing, size), 0, size);
    outgoing.bytes[1] = 1; /* little-endian CDR */
    struct dds_participant *participant = join(answer_command);
    writer = open_end(participant, "rt/joint_states", &ros_joint_state_type, true);
    open_end(participant, "rt/joint_commands", &ros_joint_state_type, false);
    await_matches(2);
    send_outgoing();
    pause();
}

static void report_image(void *listener, const struct dds_event *event)
{
    (void)listener;
    matches += event->kind == DDS_MATCHED;
    if (event->kind == DDS_SAMPLE)
        signal_size(event->size);
}

static void send_images(bool bare)
{
    static unsigned char pixels[HEIGHT][3 * WIDTH];
    memset(pixels, 99, sizeof pixels);
    struct ros_image image = {
        .height = HEIGHT, WIDTH, "rgb8", .step = sizeof *pixels, {pixels, sizeof pixels}};
    static struct ros_node node;
    static struct graph graph = {.node = &node};
    static struct ros_topic topic = {&ros_image_type, TOPIC_CAPTURE, .name = "/image"};
    if (bare) {
        ros_write_binary(&outgoing, topic.type, &image, ROS_2);
        writer = open_end(join(report_image), "rt/image", topic.type, true);
    } else if (graph_open(&graph, settings, &node.report) < 0 ||
               !graph_transport.advertise(&graph, &topic)) {
        errx(1, "%s", node.report.error);
    }
    await_size();
    for (size_t i = 0; i <= WARM_UP + IMAGES; i++) {
        times_ns[i] = clock_now();
        if (bare)
            send_outgoing();
        else
            graph_transport.publish(&graph, &topic, &image, (struct ros_delivery){0});
        if (await_size() < sizeof pixels)
            errx(1, "an image was cut short");
        if (!bare) /* the confirmations, as the adapter's loop would */
            dds_receive(graph.participant);
    }
    printf("%.2f\n", median_interval_us(times_ns + WARM_UP, IMAGES));
}

static void time_images(bool bare)
{
    pid_t receiver = fork();
    if (receiver == 0) {
        alarm(30);
        open_end(join(report_image), "rt/image", &ros_image_type, false);
        await_matches(1);
        signal_size(0);
        pause();
    }
    close(signals[1]);
    send_images(bare);
    kill(receiver, SIGKILL);
    waitpid(receiver, NULL, 0);
}

int main(int count, char **words)
{
    struct report report;
    if (environment_read(&settings, &(struct arena){0}, &report) < 0 || pipe(signals) < 0)
        errx(2, "bad ROS_DOMAIN_ID, or no descriptors");
    settings.range = DDS_LOOPBACK;
    alarm(30);
    if (count == 2 && !strcmp(words[1], "node"))
        be_node();
    else if (count == 3 && !strcmp(words[1], "echo"))
        be_echo(strtoul(words[2], NULL, 10));
    else if (count == 3 && !strcmp(words[1], "images"))
        time_images(!strcmp(words[2], "bare"));
    else if (count == 3 && !strcmp(words[1], "scans"))
        be_driver(strtoul(words[2], NULL, 10));
    else
        errx(2, "usage: ros2_ends node | echo SIZE | images yoke|bare | scans COUNT");
    fflush(stdout);
    _exit(0); /* Fast DDS's threads are still running */
}
