/* The two ends of PX4's lockstep, with nothing behind them.
 *
 *   autopilot_exchange answer STEPS PORT...   is a PX4 on each port that always asks for a hover,
 *                                             and prints the microseconds that a step takes
 *   autopilot_exchange echo                   is a simulator with no physics, and prints its port
 *
 * Both wait as the adapter does, by yielding. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/mavlink/stream.h"
#include "shm/base/clock.h"

#define HOVER 0.52F

enum { WARM_UP_STEPS = 200, MOST_VEHICLES = 64 };

struct peer {
    int socket;
    struct mavlink_reader reader;
    bool has_answered;
};

/* Returns 0 once the other end has gone. */
static size_t receive(int socket, uint8_t *bytes, size_t room)
{
    ssize_t size;
    while ((size = recv(socket, bytes, room, MSG_DONTWAIT)) < 0 && errno == EAGAIN)
        sched_yield();
    return size > 0 ? (size_t)size : 0;
}

static struct sockaddr_in loopback(long port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static void answer_sensor(void *context, const mavlink_message_t *sensor)
{
    struct peer *peer = context;
    if (sensor->msgid != MAVLINK_MSG_ID_HIL_SENSOR)
        return;
    mavlink_message_t message;
    uint8_t bytes[MAVLINK_MAX_PACKET_LEN];
    mavlink_msg_hil_actuator_controls_pack(
        1, 1, &message, mavlink_msg_hil_sensor_get_time_usec(sensor),
        (float[16]){HOVER, HOVER, HOVER, HOVER}, MAV_MODE_FLAG_SAFETY_ARMED, 1);
    send(peer->socket, bytes, mavlink_msg_to_send_buffer(bytes, &message), MSG_NOSIGNAL);
    peer->has_answered = true;
}

static void answer(long steps, char **ports, int count)
{
    static struct peer peers[MOST_VEHICLES];
    for (int i = 0; i < count; i++) {
        struct sockaddr_in address = loopback(strtol(ports[i], NULL, 10));
        peers[i].socket = socket(AF_INET, SOCK_STREAM, 0);
        setsockopt(peers[i].socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        if (connect(peers[i].socket, (struct sockaddr *)&address, sizeof address) < 0)
            err(1, "port %s", ports[i]);
    }
    int64_t began_ns = 0;
    for (long step = -WARM_UP_STEPS; step < steps; step++) {
        began_ns = step == 0 ? clock_now() : began_ns;
        for (struct peer *peer = peers; peer < peers + count; peer++) {
            for (peer->has_answered = false; !peer->has_answered;) {
                uint8_t bytes[4096];
                size_t size = receive(peer->socket, bytes, sizeof bytes);
                if (size == 0)
                    errx(1, "the simulator has gone");
                mavlink_read(&peer->reader, bytes, size, answer_sensor, peer);
            }
        }
    }
    printf("%f\n", (double)(clock_now() - began_ns) / 1e3 / (double)steps);
}

static _Noreturn void echo(void)
{
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 1) < 0)
        err(1, "cannot listen");
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
    mavlink_message_t message;
    uint8_t sensor[MAVLINK_MAX_PACKET_LEN], ignored[4096];
    mavlink_msg_hil_sensor_encode(1, 1, &message, &(mavlink_hil_sensor_t){.fields_updated = 0x3F});
    size_t size = mavlink_msg_to_send_buffer(sensor, &message);
    for (;;) {
        int stream = accept(listener, NULL, NULL);
        setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        while (send(stream, sensor, size, MSG_NOSIGNAL) > 0 &&
               receive(stream, ignored, sizeof ignored) > 0)
            continue;
        close(stream);
    }
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "echo"))
        echo();
    if (argc < 4 || argc > 3 + MOST_VEHICLES || strcmp(argv[1], "answer") != 0)
        errx(2, "usage: autopilot_exchange answer STEPS PORT..., or autopilot_exchange echo");
    answer(strtol(argv[2], NULL, 10), argv + 3, argc - 3);
}
