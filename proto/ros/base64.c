/* Base64 (RFC 4648). Nearly all the time that a cloud or an image takes in JSON is spent here. */
#include <stdint.h>
#include <string.h>

#include "proto/ros/buffer.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#ifdef __x86_64__
#include <immintrin.h>

/* Encodes whole blocks of 24 bytes, and returns how many bytes that was. */
__attribute__((target("avx2"))) static size_t encode_blocks(unsigned char *to,
                                                            const unsigned char *from, size_t size)
{
    /* Bytes a b c become the 16-bit words ab and bc, which hold two digits each. */
    const __m256i spread = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
    /* From a digit to its character: capitals, small letters, ten figures, '+' and '/'. */
    enum { FIGURE = '0' - 52 };
    const __m256i offsets = _mm256_broadcastsi128_si256(
        _mm_setr_epi8('A', 'a' - 26, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE,
                      FIGURE, FIGURE, '+' - 62, '/' - 63, 0, 0));
    size_t done = 0;
    for (; done + 28 <= size; done += 24, to += 32) { /* the second load reads 4 bytes too many */
        __m256i words = _mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(from + done + 12), (const void *)(from + done)),
            spread);
        /* Multiplying shifts the two words of a group by different amounts. */
        __m256i even = _mm256_mulhi_epu16(words & _mm256_set1_epi32(0x0fc0fc00),
                                          _mm256_set1_epi32(0x04000040));
        __m256i odd = _mm256_mullo_epi16(words & _mm256_set1_epi32(0x003f03f0),
                                         _mm256_set1_epi32(0x01000010));
        __m256i digits = even | odd;
        __m256i range = _mm256_sub_epi8(_mm256_subs_epu8(digits, _mm256_set1_epi8(51)),
                                        _mm256_cmpgt_epi8(digits, _mm256_set1_epi8(25)));
        _mm256_storeu_si256((void *)to,
                            _mm256_add_epi8(digits, _mm256_shuffle_epi8(offsets, range)));
    }
    return done;
}
#endif

static void encode_group(unsigned char *to, const unsigned char *from)
{
    uint32_t bits = (uint32_t)from[0] << 16 | (uint32_t)from[1] << 8 | from[2];
    to[0] = (unsigned char)ALPHABET[bits >> 18];
    to[1] = (unsigned char)ALPHABET[bits >> 12 & 63];
    to[2] = (unsigned char)ALPHABET[bits >> 6 & 63];
    to[3] = (unsigned char)ALPHABET[bits & 63];
}

static void encode(unsigned char *to, const unsigned char *from, size_t size)
{
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        done = encode_blocks(to, from, size);
#endif
    for (to += done / 3 * 4; done + 3 <= size; done += 3, to += 4)
        encode_group(to, from + done);
    size_t left = size - done;
    if (left) {
        encode_group(to, (unsigned char[3]){from[done], left == 2 ? from[done + 1] : 0, 0});
        memset(to + left + 1, '=', 3 - left);
    }
}

void ros_buffer_base64(struct ros_buffer *buffer, const char *key, const void *bytes, size_t size)
{
    /* The digits go between the quotes of an empty string, past the stream and its copying. */
    json_text(&buffer->json, key, "");
    ros_buffer_flush(buffer);
    size_t length = (size + 2) / 3 * 4;
    unsigned char *digits = ros_buffer_extend(buffer, length) - 1;
    encode(digits, bytes, size);
    digits[length] = '"';
}

bool ros_base64_decode(const char *text, unsigned char *bytes, size_t *size)
{
    size_t length = strspn(text, ALPHABET), padding = strspn(text + length, "=");
    if (text[length + padding] || length % 4 == 1 || (padding && padding != -length % 4))
        return false;
    unsigned char digits[128] = {0};
    for (unsigned char digit = 0; digit < 64; digit++)
        digits[(size_t)ALPHABET[digit]] = digit;
    uint32_t bits = 0;
    *size = 0;
    for (size_t i = 0; i < length; i++) {
        bits = bits << 6 | digits[(size_t)text[i]];
        if (i % 4)
            bytes[(*size)++] = (unsigned char)(bits >> (6 - 2 * (i % 4)));
    }
    return true;
}
