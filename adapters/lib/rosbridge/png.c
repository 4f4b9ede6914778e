/* rosbridge's "png": JSON text as the pixels of a square RGB image, padded with newlines. */
#include <png.h>
#include <string.h>

#include "adapters/lib/rosbridge/packet.h"
#include "shm/base/arena.h"

struct packet *packet_compress(const struct packet *plain)
{
    size_t size = packet_size(plain), pixels = (size + 2) / 3;
    png_uint_32 side = (png_uint_32)ceil(sqrt((double)pixels));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = side,
                       .height = side,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    size_t padded = (size_t)side * side * 3;
    png_alloc_size_t file_size = padded + padded / 4 + 1024;
    struct ros_buffer *scratch = &plain->pool->scratch;
    scratch->size = 0;
    unsigned char *text = ros_buffer_extend(scratch, padded + file_size), *file = text + padded;
    memcpy(text, packet_bytes(plain), size);
    memset(text + size, '\n', padded - size);
    if (!png_image_write_to_memory(&image, file, &file_size, 0, text, 0, NULL))
        file_size = 0;
    struct packet *packet = packet_begin(plain->pool, "png", "");
    ros_buffer_base64(&packet->buffer, "data", file, file_size);
    if (scratch->capacity > MAX_MESSAGE_BYTES)
        ros_buffer_free(scratch);
    return packet_end(packet);
}

static bool read_pixels(const unsigned char *file, size_t size, struct ros_buffer *out)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    bool good = png_image_begin_read_from_memory(&image, file, size) &&
                (uint64_t)image.width * image.height <= MAX_MESSAGE_BYTES / 3;
    if (good) {
        size_t bytes = (size_t)image.width * image.height * 3;
        image.format = PNG_FORMAT_RGB;
        good = png_image_finish_read(&image, NULL, memset(ros_buffer_extend(out, bytes), 0, bytes),
                                     0, NULL);
    }
    png_image_free(&image);
    return good;
}

int png_expand(const char *base64, struct ros_buffer *out, struct report *report)
{
    struct arena arena = {0};
    unsigned char *file = arena_alloc(&arena, strlen(base64), 1);
    size_t size;
    bool good = ros_base64_decode(base64, file, &size) && read_pixels(file, size, out);
    arena_free(&arena);
    if (!good)
        return report_error(report, NOWHERE,
                            "'data' cannot be read; expected a PNG file in base64, with at most "
                            "%d bytes of pixels",
                            MAX_MESSAGE_BYTES);
    return 0;
}
