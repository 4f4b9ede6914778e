#include "adapters/click/session.h"

#include <math.h>

#include "shm/base/clock.h"
#include "shm/base/text.h"

/* `yoke run` gives an adapter half a second to end. */
#define SHUTDOWN_NS (300 * MILLISECOND)

enum { ERROR_TEXT_BYTES = 1024, SMALL_REPLY_BYTES = ERROR_TEXT_BYTES + 16 };

/* The period as a whole number of steps, computed as the kernel does so that it matches
 * simulatedTime exactly. */
static double time_step(const struct session *session)
{
    double step = yoke_world(session->sim)->step_size;
    return fmax(1, round(session->period / step)) * step;
}

static int try_build(struct session *session)
{
    arena_free(&session->arena);
    int result = yoke_refresh(session->sim);
    if (result >= 0)
        result = session->options.joint_forces ? mapping_watch_joints(session->sim, &session->arena)
                                               : YOKE_OK;
    if (result != YOKE_OK)
        return result;
    session->generation = yoke_world(session->sim)->generation;
    session->mapping = mapping_read(session->sim, session->options, &session->arena);
    session->reader = request_reader_new(&session->mapping, &session->arena);
    session->readings = readings_new(&session->mapping, &session->arena);
    session->handshake = handshake_pack(&session->mapping, time_step(session), &session->arena);
    return mapping_claim(&session->mapping, session->sim);
}

int session_build(struct session *session)
{
    bool reset = false;
    while (!*session->signalled) {
        int result = try_build(session);
        if (result == YOKE_RESET)
            reset = true;
        else if (result != YOKE_ERROR_TIMEOUT)
            return result == YOKE_OK && reset ? YOKE_RESET : result;
    }
    return YOKE_ERROR_INTERRUPTED;
}

static void reply_small(struct session *session, struct call *call, const ProtobufCMessage *message)
{
    uint8_t bytes[SMALL_REPLY_BYTES];
    listener_reply(session->listener, call, bytes, protobuf_c_message_pack(message, bytes));
}

static void reply_error(struct session *session, struct call *call, const char *cause)
{
    char text[ERROR_TEXT_BYTES];
    text_copy(text, sizeof text, cause);
    text_make_printable(text); /* clients cannot parse a string that is not UTF-8 */
    WIRE(ErrorMessage) message = CLICK__PROTOBUF__ERROR_MESSAGE__INIT;
    message.messagetype = MESSAGE_TYPE(Error);
    message.errormessage = text;
    reply_small(session, call, &message.base);
}

static void reply_reset(struct session *session, struct call *call)
{
    WIRE(ResetMessage) message = CLICK__PROTOBUF__RESET_MESSAGE__INIT;
    message.messagetype = MESSAGE_TYPE(Reset);
    if (call_is_open(call))
        session->reset_pending = false;
    reply_small(session, call, &message.base);
}

/* Answers waiting Controls with a ResetMessage, and discards them: they were for the old world. */
static void handle_reset(struct session *session)
{
    session->committed = false;
    session->reset_pending = true;
    reply_reset(session, &session->stepping);
    reply_reset(session, &session->queued);
}

/* Leaves the call open if the kernel overwrote the frame meanwhile, which can happen only when it
 * is not waiting for this adapter. */
static void reply_readings(struct session *session, struct call *call, const yoke_frame *frame)
{
    struct bytes bytes = readings_pack(session->readings, frame);
    if (yoke_intact(frame))
        listener_reply(session->listener, call, bytes.data, bytes.size);
}

static int follow_directory(struct session *session, const yoke_frame *frame)
{
    if (frame->generation == session->generation)
        return YOKE_OK;
    int result = session_build(session);
    session->generation = frame->generation;
    if (result == YOKE_RESET)
        handle_reset(session);
    return result;
}

/* Reads the newest frame and directory, so that a request is checked against the present world.
 * After someone else's reset, yoke_latest() commits in order to get the new frame. If that times
 * out, a frame is outstanding just as after a Control. */
static int read_latest(struct session *session, yoke_frame *frame)
{
    int result = yoke_latest(session->sim, frame);
    if (result == YOKE_RESET)
        handle_reset(session);
    session->committed |= result == YOKE_ERROR_TIMEOUT;
    return result < 0 ? result : follow_directory(session, frame);
}

static int reply_latest(struct session *session, struct call *call)
{
    while (call_is_open(call)) {
        yoke_frame frame;
        int result = read_latest(session, &frame);
        if (result == YOKE_ERROR_TIMEOUT && call != &session->stepping)
            call_move(&session->stepping, call);
        else if (result < 0)
            return result;
        else if (session->reset_pending)
            reply_reset(session, call);
        else
            reply_readings(session, call, &frame);
    }
    return YOKE_OK;
}

/* Keeps a call for later. It replaces one that is waiting for the same thing, since the older is
 * the more likely to have lost its client. */
static void defer(struct session *session, struct call *place, struct call *call)
{
    reply_error(session, place,
                "a newer request took this one's place while the simulation was waiting; "
                "let one client at a time control it");
    call_move(place, call);
}

static int handle_control(struct session *session, struct call *call)
{
    if (session->reset_pending) {
        reply_reset(session, call);
        return YOKE_OK;
    }
    if (session->committed || call_is_open(&session->resetting)) {
        defer(session, &session->queued, call);
        return YOKE_OK;
    }
    request_apply(session->reader);
    call_move(&session->stepping, call);
    session->committed = true;
    return yoke_commit(session->sim);
}

static int read_call(struct session *session, struct call *call)
{
    if (call->body_count > 1)
        return report_error(&session->refusal, NOWHERE,
                            "the request has %zu parts; expected one Click message",
                            call->body_count);
    return request_read(session->reader, zmq_msg_data(&call->body), zmq_msg_size(&call->body),
                        &session->refusal);
}

static int handle_call(struct session *session, struct call *call)
{
    int result = read_latest(session, &(yoke_frame){0});
    if (result < 0 && result != YOKE_ERROR_TIMEOUT)
        return result;
    switch (read_call(session, call)) {
    case MESSAGE_TYPE(Control):
        return handle_control(session, call);
    case MESSAGE_TYPE(SensorRequest):
        return reply_latest(session, call);
    case MESSAGE_TYPE(Reset):
        defer(session, &session->resetting, call);
        return YOKE_OK;
    case MESSAGE_TYPE(HandshakeInit):
        listener_reply(session->listener, call, session->handshake.data, session->handshake.size);
        return YOKE_OK;
    case MESSAGE_TYPE(Error):
        call_close(call);
        session->stopping = true;
        return YOKE_OK;
    default:
        reply_error(session, call, session->refusal.error);
        return YOKE_OK;
    }
}

static bool is_busy(const struct session *session)
{
    return call_is_open(&session->stepping) || call_is_open(&session->queued) ||
           call_is_open(&session->resetting) || session->stopping;
}

static int try_reset(struct session *session)
{
    int result = yoke_reset(session->sim, NULL, NULL, 0);
    if (result < 0)
        return result;
    handle_reset(session);
    reply_reset(session, &session->resetting);
    return YOKE_OK;
}

/* If the directory has changed, rebuilding may make the kernel publish another frame for the same
 * step. Only that one has all the signals, so the reply waits for it. */
static int finish_step(struct session *session, const yoke_frame *frame)
{
    session->committed = false;
    if (frame->generation == session->generation)
        reply_readings(session, &session->stepping, frame);
    int result = follow_directory(session, frame);
    return result < 0 ? result : reply_latest(session, &session->stepping);
}

/* If no frame is outstanding, this only checks that the simulation is still there. */
static int try_frame(struct session *session)
{
    yoke_frame frame;
    bool awaited = session->committed && is_busy(session);
    int result = yoke_wait(session->sim, awaited ? SESSION_TIMEOUT : 0, &frame);
    if (result == YOKE_RESET) {
        handle_reset(session);
    } else if (result == YOKE_OK) {
        return finish_step(session, &frame);
    } else if (result == YOKE_ERROR_FAULTED) {
        report_keep(&session->refusal, NOWHERE, "%s; send a ResetMessage to go on", yoke_error());
        reply_error(session, &session->stepping, session->refusal.error);
        reply_error(session, &session->queued, session->refusal.error);
        return YOKE_OK;
    }
    return result;
}

static int poll_simulation(struct session *session)
{
    if (session->stopping) {
        int result = yoke_stop(session->sim);
        return result == YOKE_OK ? YOKE_ERROR_STOPPED : result;
    }
    return call_is_open(&session->resetting) ? try_reset(session) : try_frame(session);
}

static bool next_call(struct session *session, struct call *call)
{
    if (!call_is_open(&session->queued) || session->committed || call_is_open(&session->resetting))
        return listener_receive(session->listener, !is_busy(session), call);
    call_move(call, &session->queued);
    return true;
}

int session_turn(struct session *session)
{
    struct call call = {0};
    int result = next_call(session, &call) ? handle_call(session, &call) : YOKE_OK;
    if (call_is_open(&call))
        reply_error(session, &call, yoke_error());
    if (result >= 0)
        result = poll_simulation(session);
    return result >= 0 || result == YOKE_ERROR_TIMEOUT ? YOKE_OK : result;
}

void session_end(struct session *session, const char *reason)
{
    reply_error(session, &session->stepping, reason);
    reply_error(session, &session->queued, reason);
    reply_error(session, &session->resetting, reason);
    /* ZeroMQ hides a closed connection, so a client that is about to send would wait for ever. */
    struct call call = {0};
    for (int64_t until_ns = clock_now() + SHUTDOWN_NS;
         clock_now() < until_ns && listener_receive(session->listener, true, &call);)
        reply_error(session, &call, reason);
}
