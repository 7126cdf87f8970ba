#include "client/lib/exchange/call.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NONCE_BYTES = 32, ID_TIME_BYTES = 6, DEADLINE_FIELD = 3, REPORT_WAIT_MS = 60 * 1000 };

static enum effect effect_of(Allot__Request__OperationCase operation)
{
    switch (operation) {
    case ALLOT__REQUEST__OPERATION_PING:
    case ALLOT__REQUEST__OPERATION_HEADROOM:
    case ALLOT__REQUEST__OPERATION_RATES:
    case ALLOT__REQUEST__OPERATION_PRICE:
    case ALLOT__REQUEST__OPERATION_STATUS:
    case ALLOT__REQUEST__OPERATION_HOLDS:
    case ALLOT__REQUEST__OPERATION_LOG:
    case ALLOT__REQUEST__OPERATION_TOKENS:
    case ALLOT__REQUEST__OPERATION_REPORT:
    case ALLOT__REQUEST__OPERATION_METRICS:
    case ALLOT__REQUEST__OPERATION_VERIFY:
    case ALLOT__REQUEST__OPERATION_BACKUP:
        return EFFECT_NONE;
    case ALLOT__REQUEST__OPERATION_RECONCILE:
    case ALLOT__REQUEST__OPERATION_RELEASE:
    case ALLOT__REQUEST__OPERATION_RECORD:
    case ALLOT__REQUEST__OPERATION_CANCEL:
        return EFFECT_SETTLEMENT;
    default:
        return EFFECT_CHANGE;
    }
}

/* The field in which a request asks to wait, or NULL. */
static uint64_t *wait_field(const Allot__Request *request)
{
    if (request->operation_case == ALLOT__REQUEST__OPERATION_RESERVE)
        return request->reserve && request->reserve->has_wait_ms ? &request->reserve->wait_ms
                                                                 : NULL;
    if (request->operation_case == ALLOT__REQUEST__OPERATION_LOG)
        return request->log && request->log->has_wait_ms ? &request->log->wait_ms : NULL;
    return NULL;
}

static uint64_t wait_of(const Allot__Request *request)
{
    const uint64_t *asked = wait_field(request);
    if (asked)
        return *asked < WAIT_MAX_MS ? *asked : WAIT_MAX_MS;
    switch (request->operation_case) {
    case ALLOT__REQUEST__OPERATION_VERIFY:
    case ALLOT__REQUEST__OPERATION_BACKUP:
    case ALLOT__REQUEST__OPERATION_CANCEL:
        return WAIT_MAX_MS;
    case ALLOT__REQUEST__OPERATION_REPORT:
        return REPORT_WAIT_MS;
    default:
        return 0;
    }
}

/* protobuf-c visits every field that a message could have, both to size it and to pack it. This
 * spares it those after `last`, by a descriptor that only the protobuf_c_message_* calls accept. */
static void end_at_field(Allot__Request *request, unsigned last, ProtobufCMessageDescriptor *room)
{
    *room = allot__request__descriptor;
    if (last - 1 < room->n_fields && room->fields[last - 1].id == last)
        room->n_fields = last;
    request->base.descriptor = room;
}

struct call *call_new(const Allot__Request *request, int64_t now_ms)
{
    Allot__Request body = *request;
    body.has_tag = body.has_id = body.has_deadline = false;

    Allot__IssueToken issue;
    uint8_t nonce[NONCE_BYTES];
    if (body.operation_case == ALLOT__REQUEST__OPERATION_ISSUE_TOKEN && body.issue_token &&
        body.issue_token->nonce.len == 0) {
        if (getentropy(nonce, sizeof nonce) != 0)
            return NULL;
        issue = *body.issue_token;
        issue.nonce = (ProtobufCBinaryData){sizeof nonce, nonce};
        body.issue_token = &issue;
    }

    ProtobufCMessageDescriptor shortened;
    end_at_field(&body, body.operation_case, &shortened);
    size_t bytes = protobuf_c_message_get_packed_size(&body.base);
    struct call *call = malloc(sizeof *call + bytes);
    if (!call)
        return NULL;
    *call = (struct call){
        .operation = request->operation_case,
        .effect = effect_of(request->operation_case),
        .started_ms = now_ms,
        .wait_ms = wait_of(request),
        .has_id = request->has_id && request->id.len == REQUEST_ID_BYTES,
        .body_bytes = bytes,
    };
    if (call->has_id)
        memcpy(call->id, request->id.data, REQUEST_ID_BYTES);
    protobuf_c_message_pack(&body.base, call->body);
    return call;
}

bool call_give_id(struct call *call, struct id_source *source, uint64_t ledger_time)
{
    enum { RANDOM_BYTES = REQUEST_ID_BYTES - ID_TIME_BYTES };
    if (source->left < RANDOM_BYTES) {
        if (getentropy(source->random, sizeof source->random) != 0)
            return false;
        source->left = sizeof source->random;
    }
    source->left -= RANDOM_BYTES;
    uint64_t time = htobe64(ledger_time << (64 - 8 * ID_TIME_BYTES));
    memcpy(call->id, &time, ID_TIME_BYTES);
    memcpy(call->id + ID_TIME_BYTES, source->random + source->left, RANDOM_BYTES);
    call->has_id = true;
    return true;
}

/* A wait that starts again after a restart of the daemon must still end when it first would. */
static bool write_with_rest_of_wait(const struct call *call, const Allot__Request *envelope,
                                    uint64_t waited_ms, struct buffer *out)
{
    struct arena arena = {0};
    Allot__Request *request =
        arena_unpack(&arena, &allot__request__descriptor, call->body, call->body_bytes);
    uint64_t *wait_ms = request ? wait_field(request) : NULL;
    if (wait_ms && *wait_ms <= WAIT_MAX_MS)
        *wait_ms -= waited_ms < *wait_ms ? waited_ms : *wait_ms;

    uint8_t packed[64];
    ProtobufCBinaryData head = {protobuf_c_message_pack(&envelope->base, packed), packed};
    bool written = request && frame_append(out, &request->base, head);
    arena_deinit(&arena);
    return written;
}

bool call_write(const struct call *call, uint64_t deadline, int64_t now_ms, struct buffer *out)
{
    Allot__Request envelope = ALLOT__REQUEST__INIT;
    ProtobufCMessageDescriptor shortened;
    end_at_field(&envelope, DEADLINE_FIELD, &shortened);
    envelope.has_tag = true;
    envelope.tag = call->tag;
    envelope.has_id = call->has_id;
    envelope.id = (ProtobufCBinaryData){REQUEST_ID_BYTES, (uint8_t *)call->id};
    envelope.has_deadline = call->effect == EFFECT_CHANGE;
    envelope.deadline = deadline;

    if (call->wait_ms > 0 && call->was_sent)
        return write_with_rest_of_wait(call, &envelope, now_ms - call->started_ms, out);
    return frame_append(out, &envelope.base,
                        (ProtobufCBinaryData){call->body_bytes, (uint8_t *)call->body});
}

bool call_accepts(const struct call *call, const Allot__Reply *reply)
{
    if (reply->status != ALLOT__STATUS__OK)
        return true;
    switch (call->operation) {
    case ALLOT__REQUEST__OPERATION_RESERVE:
    case ALLOT__REQUEST__OPERATION_EXTEND:
    case ALLOT__REQUEST__OPERATION_RECONCILE:
    case ALLOT__REQUEST__OPERATION_RELEASE:
    case ALLOT__REQUEST__OPERATION_RECORD:
    case ALLOT__REQUEST__OPERATION_ADJUST:
        return reply->hold && reply->hold->id != 0;
    case ALLOT__REQUEST__OPERATION_ISSUE_TOKEN:
        return reply->n_tokens == 1 && reply->tokens[0]->secret;
    case ALLOT__REQUEST__OPERATION_PING:
        return reply->welcome != NULL;
    default:
        return true;
    }
}

const Allot__Reply reply_out_of_memory = {
    .base = PROTOBUF_C_MESSAGE_INIT(&allot__reply__descriptor),
    .status = ALLOT__STATUS__UNAVAILABLE,
    .message = "The client ran out of memory.",
};

const Allot__Reply *reply_local(struct arena *arena, Allot__Status status, const char *format, ...)
{
    Allot__Reply *reply = ARENA_MESSAGE(arena, allot__reply);
    if (!reply)
        return &reply_out_of_memory;
    va_list arguments;
    va_start(arguments, format);
    reply->status = status;
    reply->message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return reply->message ? reply : &reply_out_of_memory;
}
