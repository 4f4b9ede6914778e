#include "shm/base/supervisor_socket.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int socket_send_words(int socket, const char *first, ...)
{
    struct iovec parts[WORD_MESSAGE_WORDS];
    size_t count = 0, size = 0;
    va_list words;
    va_start(words, first);
    for (const char *word = first; word && count < WORD_MESSAGE_WORDS;
         word = va_arg(words, char *)) {
        parts[count] = (struct iovec){(void *)word, strlen(word) + 1};
        size += parts[count++].iov_len;
    }
    va_end(words);
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    if (size >= WORD_MESSAGE_BYTES)
        return -1;
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int socket_receive_words(int socket, bool block, struct word_message *message)
{
    ssize_t size = recv(socket, message->bytes, WORD_MESSAGE_BYTES - 1, block ? 0 : MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    char *word = message->bytes, *end = word + size;
    *end = '\0';
    for (size_t i = 0; i < WORD_MESSAGE_WORDS; i++) {
        message->words[i] = word < end ? word : "";
        word += word < end ? strlen(word) + 1 : 0;
    }
    return 1;
}
