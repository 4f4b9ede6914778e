/* The Click adapter, but for its socket, on the simulation that seeds.py starts. An input is
 * requests with SEPARATOR between them. Each must get one reply that parses, unless it asks for the
 * end. */
#include "tests/fuzz/target.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/click/session.h"

#define SEPARATOR "NEXT"

static const uint8_t *request;
static size_t request_size;
static bool unanswered;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
bool __wrap_listener_receive(struct listener *listener, bool block, struct call *call);
void __wrap_listener_reply(struct listener *listener, struct call *call, const void *bytes,
                           size_t size);
int __wrap_yoke_stop(yoke_client *client);

bool __wrap_listener_receive(struct listener *listener, bool block, struct call *call)
{
    (void)listener, (void)block;
    if (!request)
        return false;
    call->route_count = call->body_count = 1;
    zmq_msg_init(&call->route[0]);
    zmq_msg_init_size(&call->body, request_size);
    memcpy(zmq_msg_data(&call->body), request, request_size);
    request = NULL;
    return true;
}

void __wrap_listener_reply(struct listener *listener, struct call *call, const void *bytes,
                           size_t size)
{
    static const ProtobufCMessageDescriptor *const kinds[] = {
        [MESSAGE_TYPE(Handshake)] = DESCRIPTOR(handshake_message),
        [MESSAGE_TYPE(Sensor)] = DESCRIPTOR(sensor_message),
        [MESSAGE_TYPE(Reset)] = DESCRIPTOR(reset_message),
        [MESSAGE_TYPE(Error)] = DESCRIPTOR(error_message),
    };
    (void)listener;
    if (!call_is_open(call))
        return;
    size_t type = ((const uint8_t *)bytes)[1];
    ProtobufCMessage *reply = protobuf_c_message_unpack(kinds[type], NULL, size, bytes);
    if (!reply || !unanswered)
        abort();
    protobuf_c_message_free_unpacked(reply, NULL);
    unanswered = false;
    call_close(call);
}

int __wrap_yoke_stop(yoke_client *client)
{
    (void)client;
    unanswered = false;
    return YOKE_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void begin(struct session *session)
{
    static const volatile sig_atomic_t never;
    static struct arena arena;
    *session = (struct session){.options.joint_forces = true, .signalled = &never};
    yoke_options options = yoke_default_options();
    if (yoke_attach(NULL, &options, &session->sim) < 0 ||
        mapping_choose_groups(session->sim, (struct words){0}, &session->options.groups, &arena,
                              &session->refusal) < 0 ||
        session_build(session) < 0)
        errx(1, "%s%s", yoke_error(), session->refusal.error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct session session;
    if (!session.sim)
        begin(&session);
    for (size_t at = 0; at < size; at += request_size + strlen(SEPARATOR)) {
        const uint8_t *end = memmem(data + at, size - at, SEPARATOR, strlen(SEPARATOR));
        request = data + at;
        request_size = end ? (size_t)(end - request) : size - at;
        for (unanswered = true; unanswered; session.stopping = false) {
            if (session_turn(&session) != YOKE_OK && !session.stopping) {
                warnx("a client has ended the adapter: %s", yoke_error());
                abort();
            }
        }
    }
    return 0;
}
