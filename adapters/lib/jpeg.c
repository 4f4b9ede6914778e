#include "adapters/lib/jpeg.h"

#include <turbojpeg.h>

bool jpeg_encode(struct jpeg_encoder *encoder, const yoke_capture *capture, int quality)
{
    int width = (int)capture->width, height = (int)capture->height;
    unsigned long size = tjBufSize(width, height, TJSAMP_420);
    encoder->out.size = 0;
    unsigned char *to = ros_buffer_extend(&encoder->out, size);
    if (!encoder->compressor)
        encoder->compressor = tjInitCompress();
    int result = tjCompress2(encoder->compressor, capture->rgb, width, 0, height, TJPF_RGB, &to,
                             &size, TJSAMP_420, quality, TJFLAG_NOREALLOC);
    encoder->out.size = size;
    return result == 0;
}

void jpeg_encoder_free(struct jpeg_encoder *encoder)
{
    if (encoder->compressor)
        tjDestroy(encoder->compressor);
    ros_buffer_free(&encoder->out);
}
