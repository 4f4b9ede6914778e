#include "adapters/lib/jpeg.h"

#include <turbojpeg.h>

bool jpeg_encode(struct ros_buffer *out, const yoke_capture *capture, int quality)
{
    int width = (int)capture->width, height = (int)capture->height;
    unsigned long size = tjBufSize(width, height, TJSAMP_420);
    unsigned char *to = ros_buffer_extend(out, size);
    tjhandle compressor = tjInitCompress();
    int result = tjCompress2(compressor, capture->rgb, width, 0, height, TJPF_RGB, &to, &size,
                             TJSAMP_420, quality, TJFLAG_NOREALLOC);
    tjDestroy(compressor);
    out->size = size;
    return result == 0;
}
