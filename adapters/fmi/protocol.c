#include "adapters/fmi/protocol.h"

#include <errno.h>
#include <sys/socket.h>

bool protocol_send(int socket, const void *head, size_t head_size, const void *body,
                   size_t body_size)
{
    struct iovec pieces[] = {{(void *)head, head_size}, {(void *)body, body_size}};
    while (pieces[0].iov_len + pieces[1].iov_len) {
        ssize_t sent =
            sendmsg(socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        for (struct iovec *piece = pieces; sent > 0 && piece < pieces + 2; piece++) {
            size_t taken = (size_t)sent < piece->iov_len ? (size_t)sent : piece->iov_len;
            *piece = (struct iovec){(char *)piece->iov_base + taken, piece->iov_len - taken};
            sent -= (ssize_t)taken;
        }
    }
    return true;
}

bool protocol_receive(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)bytes + done, size - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}
