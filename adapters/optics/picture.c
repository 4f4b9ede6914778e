#include "adapters/optics/picture.h"

#include <math.h>
#include <png.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

enum { JPEG_QUALITY = 88 };

static int make_room(struct picture *picture, size_t width, size_t height, struct arena *arena,
                     struct report *report)
{
    if (width - 1 >= LARGEST_PICTURE || height - 1 >= LARGEST_PICTURE)
        return report_error(report, NOWHERE, "it is %zu by %zu pixels; expected 1 to %d a side",
                            width, height, LARGEST_PICTURE);
    *picture = (struct picture){width, height, arena_alloc(arena, width * height, 3)};
    return 0;
}

static int decode_png(const void *bytes, size_t size, struct picture *picture, struct arena *arena,
                      struct report *report)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    int result = 0;
    if (png_image_begin_read_from_memory(&image, bytes, size) &&
        (result = make_room(picture, image.width, image.height, arena, report)) == 0) {
        image.format = PNG_FORMAT_RGB;
        image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
        png_image_finish_read(&image, &(png_color){255, 255, 255}, picture->rgb, 0, NULL);
    }
    if (result == 0 && PNG_IMAGE_FAILED(image))
        result = report_error(report, NOWHERE, "it is a damaged PNG file (%s)", image.message);
    png_image_free(&image);
    return result;
}

static int decode_jpeg(const void *bytes, size_t size, struct picture *picture, struct arena *arena,
                       struct report *report)
{
    tjhandle decoder = tjInitDecompress();
    int width = 0, height = 0, sampling, colors, result = 0;
    int failed = tjDecompressHeader3(decoder, bytes, size, &width, &height, &sampling, &colors);
    if (!failed && !(result = make_room(picture, (size_t)width, (size_t)height, arena, report)))
        failed = tjDecompress2(decoder, bytes, size, picture->rgb, width, 0, height, TJPF_RGB,
                               TJFLAG_LIMITSCANS);
    if (failed)
        result = report_error(report, NOWHERE, "it is a damaged JPEG file (%s)",
                              tjGetErrorStr2(decoder));
    tjDestroy(decoder);
    return result;
}

int picture_decode(const void *bytes, size_t size, struct picture *picture, struct arena *arena,
                   struct report *report)
{
    if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        return decode_png(bytes, size, picture, arena, report);
    if (size >= 2 && memcmp(bytes, "\xff\xd8", 2) == 0)
        return decode_jpeg(bytes, size, picture, arena, report);
    return report_error(report, NOWHERE, "it is neither a PNG nor a JPEG file");
}

static void encode_png(struct output_file *file, const struct picture *picture, png_uint_32 format,
                       const void *pixels, struct arena *arena)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = (png_uint_32)picture->height,
                       .format = format};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = arena_alloc(arena, size, 1);
    if (!png_image_write_to_memory(&image, bytes, &size, 0, pixels, 0, NULL))
        out_of_memory();
    file->bytes = bytes;
    file->size = size;
}

void picture_encode(struct output_file *file, const struct picture *picture, struct arena *arena)
{
    if (file->kind == OUTPUT_PNG) {
        encode_png(file, picture, PNG_FORMAT_RGB, picture->rgb, arena);
        return;
    }
    tjhandle encoder = tjInitCompress();
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    if (tjCompress2(encoder, picture->rgb, (int)picture->width, 0, (int)picture->height, TJPF_RGB,
                    &bytes, &size, TJSAMP_420, JPEG_QUALITY, 0) < 0)
        out_of_memory();
    file->bytes = arena_copy(arena, bytes, size, 1);
    file->size = size;
    tjFree(bytes);
    tjDestroy(encoder);
}

void picture_encode_depth(struct output_file *file, const struct picture *picture,
                          const float *depth, struct arena *arena)
{
    size_t count = picture->width * picture->height;
    uint16_t *millimetres = ARENA_NEW(arena, uint16_t, count);
    for (size_t i = 0; i < count; i++)
        millimetres[i] =
            depth[i] > 0 && depth[i] < 65.535f ? (uint16_t)lroundf(depth[i] * 1000) : 0;
    encode_png(file, picture, PNG_FORMAT_LINEAR_Y, millimetres, arena);
}

void picture_encode_segments(struct output_file *file, const struct picture *picture,
                             const yoke_segment *segments, struct arena *arena)
{
    size_t count = picture->width * picture->height;
    uint16_t *rgb = ARENA_NEW(arena, uint16_t, 3 * count);
    for (size_t i = 0; i < count; i++)
        rgb[3 * i] = segments[i].object, rgb[3 * i + 1] = segments[i].link;
    encode_png(file, picture, PNG_FORMAT_LINEAR_RGB, rgb, arena);
}
