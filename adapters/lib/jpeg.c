#include "adapters/lib/jpeg.h"

#include <turbojpeg.h>

bool jpeg_encode(struct ros_buffer *out, const yoke_capture *capture, int quality)
{
    int width = (int)capture->width, height = (int)capture->height;
    unsigned long size = tjBufSize(width, height, TJSAMP_420);
    unsigned char *to = ros_buffer_extend(out, size);
    struct ros_buffer grey = {0};
    for (size_t i = 0; !capture->rgb && i < capture->width * capture->height; i++) {
        float depth = capture->depth[i];
        *(uint8_t *)ros_buffer_extend(&grey, 1) = (uint8_t)(depth >= 0 ? 255 / (1 + depth / 4) : 0);
    }
    tjhandle compressor = tjInitCompress();
    int result = tjCompress2(compressor, capture->rgb ? capture->rgb : grey.bytes, width, 0, height,
                             capture->rgb ? TJPF_RGB : TJPF_GRAY, &to, &size,
                             capture->rgb ? TJSAMP_420 : TJSAMP_GRAY, quality, TJFLAG_NOREALLOC);
    tjDestroy(compressor);
    ros_buffer_free(&grey);
    out->size = size;
    return result == 0;
}
