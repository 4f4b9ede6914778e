#include "adapters/optics/picture.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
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

static bool write_png(FILE *file, size_t width, size_t height, png_uint_32 format,
                      const void *pixels)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = format};
    return png_image_write_to_stdio(&image, file, 0, pixels, 0, NULL);
}

static bool write_jpeg(FILE *file, const struct picture *picture)
{
    tjhandle encoder = tjInitCompress();
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    bool written = tjCompress2(encoder, picture->rgb, (int)picture->width, 0, (int)picture->height,
                               TJPF_RGB, &bytes, &size, TJSAMP_420, JPEG_QUALITY, 0) == 0 &&
                   fwrite(bytes, 1, size, file) == size;
    tjFree(bytes);
    tjDestroy(encoder);
    return written;
}

static int finish(const char *path, FILE *file, bool written, struct report *report)
{
    if (file && fclose(file) == 0 && written)
        return 0;
    return report_error(report, (struct place){path, 0}, "cannot write it: %s", strerror(errno));
}

int picture_save(const char *path, const struct picture *picture, struct report *report)
{
    const char *dot = strrchr(path, '.');
    bool as_jpeg = dot && (!strcasecmp(dot, ".jpg") || !strcasecmp(dot, ".jpeg"));
    FILE *file = fopen(path, "wb");
    bool written = file && (as_jpeg ? write_jpeg(file, picture)
                                    : write_png(file, picture->width, picture->height,
                                                PNG_FORMAT_RGB, picture->rgb));
    return finish(path, file, written, report);
}

int picture_save_depth(const char *path, size_t width, size_t height, const float *depth,
                       struct report *report)
{
    struct arena arena = {0};
    uint16_t *millimetres = ARENA_NEW(&arena, uint16_t, width *height);
    for (size_t i = 0; i < width * height; i++)
        millimetres[i] =
            depth[i] > 0 && depth[i] < 65.535f ? (uint16_t)lroundf(depth[i] * 1000) : 0;
    FILE *file = fopen(path, "wb");
    bool written = file && write_png(file, width, height, PNG_FORMAT_LINEAR_Y, millimetres);
    int result = finish(path, file, written, report);
    arena_free(&arena);
    return result;
}
