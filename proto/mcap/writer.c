#include "proto/mcap/writer.h"

#include <errno.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum {
    CHUNK_BYTES = 512 << 10,
    COPY_BYTES = 64 << 10,
    /* The low bits of doubles are noise, so entropy coding costs much and gains little. */
    USUAL_LEVEL = -1,
    /* When messages come faster than this, that level would slow a lockstep simulation down. */
    FAST_NS_PER_BYTE = 20,
    FAST_LEVEL = -100
};

#define PUT_WHOLES(out, ...)                                                                       \
    ros_buffer_append((out), (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void put_whole(struct ros_buffer *out, uint64_t value, size_t width)
{
    memcpy(ros_buffer_extend(out, width), &value, width);
}

static void put_sized(struct ros_buffer *out, const void *bytes, size_t size)
{
    put_whole(out, size, 4);
    ros_buffer_append(out, bytes, size);
}

static void put_text(struct ros_buffer *out, const char *text)
{
    put_sized(out, text, strlen(text));
}

/* Leaves room for a length, which end_length fills in. */
static size_t begin_length(struct ros_buffer *out, size_t width)
{
    put_whole(out, 0, width);
    return out->size;
}

static void end_length(struct ros_buffer *out, size_t start, size_t width)
{
    uint64_t length = out->size - start;
    memcpy(out->bytes + start - width, &length, width);
}

static size_t begin_record(struct ros_buffer *out, enum mcap_opcode opcode)
{
    put_whole(out, opcode, 1);
    return begin_length(out, 8);
}

static void end_record(struct ros_buffer *out, size_t start)
{
    end_length(out, start, 8);
}

static void note_error(struct mcap_writer *writer, int error)
{
    if (!writer->error)
        writer->error = error ? error : EIO;
}

/* Empties `out` into the file. */
static void emit(struct mcap_writer *writer)
{
    for (size_t done = 0; !writer->error && done < writer->out.size;) {
        ssize_t written = write(writer->file, writer->out.bytes + done, writer->out.size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            note_error(writer, errno);
    }
    writer->offset += writer->out.size;
    writer->out.size = 0;
}

/* Starts a record that the summary will repeat. */
static struct ros_buffer *begin_listed(struct mcap_writer *writer, enum mcap_opcode opcode)
{
    writer->scratch.size = 0;
    begin_record(&writer->scratch, opcode);
    return &writer->scratch;
}

static void end_listed(struct mcap_writer *writer, enum mcap_list list)
{
    struct ros_buffer *record = &writer->scratch;
    end_record(record, MCAP_PREFIX_BYTES);
    writer->lists[list].count++;
    if (!writer->error && fwrite(record->bytes, record->size, 1, writer->lists[list].spill) != 1)
        note_error(writer, errno);
    if (list == LIST_SCHEMAS || list == LIST_CHANNELS)
        ros_buffer_append(&writer->chunk, record->bytes, record->size);
}

void mcap_open(struct mcap_writer *writer, int file, const char *library)
{
    *writer = (struct mcap_writer){.file = file, .compressor = ZSTD_createCCtx()};
    for (size_t i = 0; i < LIST_COUNT; i++)
        if (!(writer->lists[i].spill = tmpfile()))
            note_error(writer, errno);
    if (writer->compressor) /* in place of MCAP's optional CRC, at a tenth of its cost */
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    else
        note_error(writer, ENOMEM);
    ros_buffer_append(&writer->out, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    size_t record = begin_record(&writer->out, MCAP_HEADER);
    put_text(&writer->out, "ros2");
    put_text(&writer->out, library);
    end_record(&writer->out, record);
    emit(writer);
}

void mcap_metadata(struct mcap_writer *writer, const char *name, struct words pairs)
{
    struct ros_buffer *out = &writer->out;
    size_t record = begin_record(out, MCAP_METADATA);
    put_text(out, name);
    size_t map = begin_length(out, 4);
    for (size_t i = 0; i < pairs.count; i++)
        put_text(out, pairs.items[i]);
    end_length(out, map, 4);
    end_record(out, record);

    struct ros_buffer *index = begin_listed(writer, MCAP_METADATA_INDEX);
    PUT_WHOLES(index, writer->offset, out->size);
    put_text(index, name);
    end_listed(writer, LIST_METADATA);
    emit(writer);
}

void mcap_attach(struct mcap_writer *writer, const char *name, int source, uint64_t size)
{
    static const char media_type[] = "application/octet-stream";
    mcap_flush(writer);
    struct ros_buffer *out = &writer->out;
    uint64_t start = writer->offset, time_ns = writer->in_file.last_ns;
    size_t record = begin_record(out, MCAP_ATTACHMENT);
    PUT_WHOLES(out, time_ns, 0);
    put_text(out, name);
    put_text(out, media_type);
    put_whole(out, size, 8);
    uint64_t length = out->size - record + size + 4;
    memcpy(out->bytes + record - sizeof length, &length, sizeof length);
    emit(writer);
    for (uint64_t left = size; left && !writer->error; emit(writer)) {
        size_t wanted = left < COPY_BYTES ? left : COPY_BYTES;
        ssize_t got = read(source, ros_buffer_extend(out, wanted), wanted);
        if (got <= 0)
            note_error(writer, got < 0 ? errno : ENODATA);
        out->size = got > 0 ? (size_t)got : 0;
        left -= out->size;
    }
    put_whole(out, 0, 4);
    emit(writer);

    struct ros_buffer *index = begin_listed(writer, MCAP_ATTACHMENT_INDEX);
    PUT_WHOLES(index, start, writer->offset - start, time_ns, 0, size);
    put_text(index, name);
    put_text(index, media_type);
    end_listed(writer, LIST_ATTACHMENTS);
}

static uint16_t schema_of(struct mcap_writer *writer, const struct ros_type *type, const char *name)
{
    uint16_t *id = table_get(&writer->schemas, name);
    if (id)
        return *id;
    table_put(&writer->schemas, name, id = ARENA_NEW(&writer->arena, uint16_t, 1), &writer->arena);
    *id = (uint16_t)writer->schemas.count;
    struct ros_buffer *record = begin_listed(writer, MCAP_SCHEMA);
    put_whole(record, *id, 2);
    put_text(record, name);
    put_text(record, "ros2msg");
    size_t definition = begin_length(record, 4);
    ros_write_definition(record, type, ROS_2);
    end_length(record, definition, 4);
    end_listed(writer, LIST_SCHEMAS);
    return *id;
}

struct mcap_channel *mcap_channel(struct mcap_writer *writer, const char *topic,
                                  const struct ros_type *type)
{
    char name[ROS_NAME_BYTES], key[1024];
    snprintf(key, sizeof key, "%s %s", ros_type_name(name, type, ROS_2), topic);
    struct mcap_channel *channel = table_get(&writer->topics, key);
    if (channel || writer->channel_count == UINT16_MAX)
        return channel;
    channel = ARENA_NEW(&writer->arena, struct mcap_channel, 1);
    *ARENA_APPEND(&writer->arena, writer->channels, writer->channel_count) = channel;
    *channel = (struct mcap_channel){.type = type, .id = (uint16_t)writer->channel_count};
    table_put(&writer->topics, key, channel, &writer->arena);
    uint16_t schema = schema_of(writer, type, name);
    struct ros_buffer *record = begin_listed(writer, MCAP_CHANNEL);
    put_whole(record, channel->id, 2);
    put_whole(record, schema, 2);
    put_text(record, topic);
    put_text(record, "cdr");
    size_t map = begin_length(record, 4);
    put_text(record, "offered_qos_profiles"); /* the ros2 profile requires the key */
    put_text(record, "");
    end_length(record, map, 4);
    end_listed(writer, LIST_CHANNELS);
    return channel;
}

static void count_message(struct mcap_times *times, uint64_t time_ns)
{
    if (times->messages++ == 0 || time_ns < times->first_ns)
        times->first_ns = time_ns;
    if (time_ns > times->last_ns)
        times->last_ns = time_ns;
}

void mcap_begin_message(struct mcap_writer *writer, const struct mcap_channel *channel,
                        uint64_t time_ns, const void *message)
{
    struct ros_buffer *chunk = &writer->chunk;
    writer->message_start = chunk->size;
    size_t record = begin_record(chunk, MCAP_MESSAGE);
    put_whole(chunk, channel->id, 2);
    put_whole(chunk, channel->count + 1, 4);
    PUT_WHOLES(chunk, time_ns, time_ns);
    ros_write_binary(chunk, channel->type, message, ROS_2);
    end_record(chunk, record);
}

void mcap_end_message(struct mcap_writer *writer, struct mcap_channel *channel, uint64_t time_ns,
                      bool keep)
{
    if (!keep) {
        writer->chunk.size = writer->message_start;
        return;
    }
    channel->count++;
    PUT_WHOLES(&channel->index, time_ns, writer->message_start);
    count_message(&writer->in_chunk, time_ns);
    count_message(&writer->in_file, time_ns);
    if (writer->chunk.size >= CHUNK_BYTES)
        mcap_flush(writer);
}

static size_t compress(struct mcap_writer *writer, void *to, size_t room)
{
    const struct ros_buffer *chunk = &writer->chunk;
    bool hurry = clock_now() - writer->flushed_ns < (int64_t)chunk->size * FAST_NS_PER_BYTE;
    /* Large messages are mostly images, which shrink far more than frames. */
    hurry &= writer->in_chunk.messages > 16;
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
                           hurry ? FAST_LEVEL : USUAL_LEVEL);
    size_t size = ZSTD_compress2(writer->compressor, to, room, chunk->bytes, chunk->size);
    writer->flushed_ns = clock_now();
    return size;
}

/* Returns the size of the compressed records. */
static size_t put_chunk(struct mcap_writer *writer)
{
    struct ros_buffer *out = &writer->out, *chunk = &writer->chunk;
    size_t record = begin_record(out, MCAP_CHUNK);
    PUT_WHOLES(out, writer->in_chunk.first_ns, writer->in_chunk.last_ns, chunk->size);
    put_whole(out, 0, 4);
    put_text(out, "zstd");
    size_t start = begin_length(out, 8), room = ZSTD_compressBound(chunk->size), size = 0;
    unsigned char *packed = ros_buffer_extend(out, room);
    if (!writer->error)
        size = compress(writer, packed, room);
    if (ZSTD_isError(size)) {
        note_error(writer, ENOMEM);
        size = 0;
    }
    out->size = start + size;
    end_length(out, start, 8);
    end_record(out, record);
    return size;
}

void mcap_flush(struct mcap_writer *writer)
{
    if (writer->in_chunk.messages == 0)
        return;
    struct ros_buffer *out = &writer->out;
    size_t packed_size = put_chunk(writer), chunk_end = out->size;
    struct ros_buffer *index = begin_listed(writer, MCAP_CHUNK_INDEX);
    PUT_WHOLES(index, writer->in_chunk.first_ns, writer->in_chunk.last_ns, writer->offset,
               chunk_end);
    size_t map = begin_length(index, 4);
    for (size_t i = 0; i < writer->channel_count; i++) {
        struct ros_buffer *entries = &writer->channels[i]->index;
        if (entries->size == 0)
            continue;
        put_whole(index, i + 1, 2);
        put_whole(index, writer->offset + out->size, 8);
        size_t record = begin_record(out, MCAP_MESSAGE_INDEX);
        put_whole(out, i + 1, 2);
        put_sized(out, entries->bytes, entries->size);
        end_record(out, record);
        entries->size = 0;
    }
    end_length(index, map, 4);
    put_whole(index, out->size - chunk_end, 8);
    put_text(index, "zstd");
    PUT_WHOLES(index, packed_size, writer->chunk.size);
    end_listed(writer, LIST_CHUNKS);
    emit(writer);
    writer->chunk.size = 0;
    writer->in_chunk = (struct mcap_times){0};
}

static void emit_list(struct mcap_writer *writer, FILE *spill)
{
    if (!writer->error && fseek(spill, 0, SEEK_SET) != 0)
        note_error(writer, errno);
    for (size_t got = COPY_BYTES; got == COPY_BYTES && !writer->error; emit(writer)) {
        got = fread(ros_buffer_extend(&writer->out, COPY_BYTES), 1, COPY_BYTES, spill);
        writer->out.size = got;
        if (ferror(spill))
            note_error(writer, errno);
    }
}

static void emit_statistics(struct mcap_writer *writer)
{
    struct ros_buffer *out = &writer->out;
    size_t record = begin_record(out, MCAP_STATISTICS);
    put_whole(out, writer->in_file.messages, 8);
    put_whole(out, writer->lists[LIST_SCHEMAS].count, 2);
    put_whole(out, writer->lists[LIST_CHANNELS].count, 4);
    put_whole(out, writer->lists[LIST_ATTACHMENTS].count, 4);
    put_whole(out, writer->lists[LIST_METADATA].count, 4);
    put_whole(out, writer->lists[LIST_CHUNKS].count, 4);
    PUT_WHOLES(out, writer->in_file.first_ns, writer->in_file.last_ns);
    size_t map = begin_length(out, 4);
    for (size_t i = 0; i < writer->channel_count; i++) {
        put_whole(out, i + 1, 2);
        put_whole(out, writer->channels[i]->count, 8);
    }
    end_length(out, map, 4);
    end_record(out, record);
    emit(writer);
}

static void emit_summary(struct mcap_writer *writer)
{
    static const enum mcap_opcode groups[LIST_COUNT + 1] = {
        MCAP_SCHEMA,           MCAP_CHANNEL,        MCAP_CHUNK_INDEX,
        MCAP_ATTACHMENT_INDEX, MCAP_METADATA_INDEX, MCAP_STATISTICS};
    uint64_t starts[LIST_COUNT + 2] = {writer->offset};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (i < LIST_COUNT)
            emit_list(writer, writer->lists[i].spill);
        else
            emit_statistics(writer);
        starts[i + 1] = writer->offset;
    }
    struct ros_buffer *out = &writer->out;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (starts[i + 1] == starts[i])
            continue;
        size_t record = begin_record(out, MCAP_SUMMARY_OFFSET);
        put_whole(out, groups[i], 1);
        PUT_WHOLES(out, starts[i], starts[i + 1] - starts[i]);
        end_record(out, record);
    }
    size_t footer = begin_record(out, MCAP_FOOTER);
    PUT_WHOLES(out, starts[0], writer->offset);
    put_whole(out, 0, 4);
    end_record(out, footer);
    ros_buffer_append(out, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    emit(writer);
}

int mcap_close(struct mcap_writer *writer)
{
    mcap_flush(writer);
    size_t record = begin_record(&writer->out, MCAP_DATA_END);
    put_whole(&writer->out, 0, 4);
    end_record(&writer->out, record);
    emit(writer);
    emit_summary(writer);
    if (close(writer->file) < 0)
        note_error(writer, errno);
    for (size_t i = 0; i < LIST_COUNT; i++)
        if (writer->lists[i].spill)
            fclose(writer->lists[i].spill);
    for (size_t i = 0; i < writer->channel_count; i++)
        ros_buffer_free(&writer->channels[i]->index);
    ros_buffer_free(&writer->chunk);
    ros_buffer_free(&writer->out);
    ros_buffer_free(&writer->scratch);
    ZSTD_freeCCtx(writer->compressor);
    arena_free(&writer->arena);
    return writer->error;
}
