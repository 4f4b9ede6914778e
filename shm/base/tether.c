#include "shm/base/tether.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int tether_send(int socket, const char *first, ...)
{
    struct iovec parts[TETHER_WORDS];
    size_t count = 0, size = 0;
    va_list words;
    va_start(words, first);
    for (const char *word = first; word && count < TETHER_WORDS; word = va_arg(words, char *)) {
        parts[count] = (struct iovec){(void *)word, strlen(word) + 1};
        size += parts[count++].iov_len;
    }
    va_end(words);
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    if (size >= TETHER_BYTES)
        return -1;
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int tether_receive(int socket, bool block, struct tether_message *message)
{
    ssize_t size = recv(socket, message->bytes, TETHER_BYTES - 1, block ? 0 : MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    char *word = message->bytes, *end = word + size;
    *end = '\0';
    for (size_t i = 0; i < TETHER_WORDS; i++) {
        message->words[i] = word < end ? word : "";
        word += word < end ? strlen(word) + 1 : 0;
    }
    return 1;
}
