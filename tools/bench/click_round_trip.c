/* Both ends of the Click benchmark that are not Yoke.
 *
 *   click_round_trip ask ADDRESS FILE   sends the file's bytes again and again, then prints the
 *                                       microseconds a round trip took, and the size of a reply
 *   click_round_trip echo SIZE          prints its address, and answers anything with SIZE bytes.
 *                                       It waits for a request just as the adapter does. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "adapters/click/waiting.h"

enum { WARM_UP_TRIPS = 300, TIMED_TRIPS = 3000, BUFFER_BYTES = 1 << 16 };

static char sent[BUFFER_BYTES], received[BUFFER_BYTES];

static int check(int result)
{
    if (result < 0)
        errx(1, "%s", zmq_strerror(zmq_errno()));
    return result;
}

static void ask(void *socket, const char *address, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        err(1, "%s", path);
    size_t size = fread(sent, 1, sizeof sent, file);
    fclose(file);
    check(zmq_connect(socket, address));
    int64_t began_ns = 0;
    int reply_size = 0;
    for (int trip = -WARM_UP_TRIPS; trip < TIMED_TRIPS; trip++) {
        if (trip == 0)
            began_ns = clock_now();
        check(zmq_send(socket, sent, size, 0));
        reply_size = check(zmq_recv(socket, received, sizeof received, 0));
    }
    printf("%.3f %d\n", (double)(clock_now() - began_ns) / 1e3 / TIMED_TRIPS, reply_size);
}

static void echo(void *socket, size_t size)
{
    char address[256];
    check(zmq_bind(socket, "tcp://127.0.0.1:*"));
    check(zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, address, &(size_t){sizeof address}));
    puts(address);
    fflush(stdout);
    int64_t no_spin_until_ns = 0;
    zmq_msg_t request;
    while (size <= sizeof sent && receive_soon(socket, true, &no_spin_until_ns, &request)) {
        zmq_msg_close(&request);
        check(zmq_send(socket, sent, size, 0));
    }
}

int main(int count, char **words)
{
    bool asks = count == 4 && !strcmp(words[1], "ask");
    if (!asks && !(count == 3 && !strcmp(words[1], "echo")))
        errx(2, "expected ask ADDRESS FILE, or echo SIZE");
    void *context = zmq_ctx_new(), *socket = zmq_socket(context, asks ? ZMQ_REQ : ZMQ_REP);
    if (asks)
        ask(socket, words[2], words[3]);
    else
        echo(socket, strtoul(words[2], NULL, 10));
    zmq_close(socket);
    return zmq_ctx_term(context);
}
