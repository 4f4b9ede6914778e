#include "adapters/click/session.h"

#include "shm/base/clock.h"
#include "shm/base/text.h"

/* `yoke run` gives an adapter half a second to end. */
#define FAREWELL_NS (300 * MILLISECOND)

enum { ERROR_TEXT_BYTES = 1024, SMALL_REPLY_BYTES = ERROR_TEXT_BYTES + 16 };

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
        session->reset_untold = false;
    reply_small(session, call, &message.base);
}

/* Controls that were meant for the old world are discarded. */
static void tell_of_reset(struct session *session)
{
    session->committed = false;
    session->reset_untold = true;
    reply_reset(session, &session->stepping);
    reply_reset(session, &session->queued);
}

/* Leaves the call open if the kernel overwrote the frame meanwhile, as only one that is not waiting
 * for the adapter can. */
static void reply_readings(struct session *session, struct call *call, const yoke_frame *frame)
{
    struct bytes bytes = readings_pack(session->stage->readings, frame);
    if (yoke_intact(frame))
        listener_reply(session->listener, call, bytes.data, bytes.size);
}

static int follow(struct session *session, const yoke_frame *frame)
{
    int result = stage_follow(session->stage, frame);
    if (result == YOKE_RESET)
        tell_of_reset(session);
    return result;
}

/* Brings the adapter up to date with the world, so that a request is judged by what is there now.
 * After someone else's reset, yoke_latest commits so as to be handed the new frame. If that times
 * out, the frame is owed just as after a Control. */
static int look(struct session *session, yoke_frame *frame)
{
    int result = yoke_latest(session->sim, frame);
    if (result == YOKE_RESET)
        tell_of_reset(session);
    session->committed |= result == YOKE_ERROR_TIMEOUT;
    return result < 0 ? result : follow(session, frame);
}

static int reply_latest(struct session *session, struct call *call)
{
    while (call_is_open(call)) {
        yoke_frame frame;
        int result = look(session, &frame);
        if (result == YOKE_ERROR_TIMEOUT && call != &session->stepping)
            call_move(&session->stepping, call);
        else if (result < 0)
            return result;
        else if (session->reset_untold)
            reply_reset(session, call);
        else
            reply_readings(session, call, &frame);
    }
    return YOKE_OK;
}

/* Of two requests that wait for the same thing, the older is the likelier to have lost its client.
 */
static void hold(struct session *session, struct call *place, struct call *call)
{
    reply_error(session, place,
                "a newer request took this one's place while the simulation was waiting; "
                "let one client at a time control it");
    call_move(place, call);
}

static int take_control(struct session *session, struct call *call)
{
    if (session->reset_untold) {
        reply_reset(session, call);
        return YOKE_OK;
    }
    if (session->committed || call_is_open(&session->resetting)) {
        hold(session, &session->queued, call);
        return YOKE_OK;
    }
    request_apply(session->stage->reader);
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
    return request_read(session->stage->reader, zmq_msg_data(&call->body),
                        zmq_msg_size(&call->body), &session->refusal);
}

static int take(struct session *session, struct call *call)
{
    int result = look(session, &(yoke_frame){0});
    if (result < 0 && result != YOKE_ERROR_TIMEOUT)
        return result;
    switch (read_call(session, call)) {
    case MESSAGE_TYPE(Control):
        return take_control(session, call);
    case MESSAGE_TYPE(SensorRequest):
        return reply_latest(session, call);
    case MESSAGE_TYPE(Reset):
        hold(session, &session->resetting, call);
        return YOKE_OK;
    case MESSAGE_TYPE(HandshakeInit):
        listener_reply(session->listener, call, session->stage->handshake.data,
                       session->stage->handshake.size);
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
    tell_of_reset(session);
    reply_reset(session, &session->resetting);
    return YOKE_OK;
}

/* Following a change of shape can add a frame to the step, and only that one has all the signals.
 */
static int finish_step(struct session *session, const yoke_frame *frame)
{
    session->committed = false;
    if (frame->generation == session->stage->generation)
        reply_readings(session, &session->stepping, frame);
    int result = follow(session, frame);
    return result < 0 ? result : reply_latest(session, &session->stepping);
}

/* With no frame owed, this only finds out whether the simulation is still there. */
static int try_frame(struct session *session)
{
    yoke_frame frame;
    bool awaited = session->committed && is_busy(session);
    int result = yoke_wait(session->sim, awaited ? SESSION_PATIENCE : 0, &frame);
    if (result == YOKE_RESET) {
        tell_of_reset(session);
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

static int tend_simulation(struct session *session)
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
    int result = next_call(session, &call) ? take(session, &call) : YOKE_OK;
    if (call_is_open(&call))
        reply_error(session, &call, yoke_error());
    if (result >= 0)
        result = tend_simulation(session);
    return result >= 0 || result == YOKE_ERROR_TIMEOUT ? YOKE_OK : result;
}

void session_end(struct session *session, const char *reason)
{
    reply_error(session, &session->stepping, reason);
    reply_error(session, &session->queued, reason);
    reply_error(session, &session->resetting, reason);
    /* ZeroMQ hides a closed connection, so a client that was thinking would wait for ever. */
    struct call call = {0};
    for (int64_t until_ns = clock_now() + FAREWELL_NS;
         clock_now() < until_ns && listener_receive(session->listener, true, &call);)
        reply_error(session, &call, reason);
}
