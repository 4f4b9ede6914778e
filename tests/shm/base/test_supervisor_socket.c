#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/supervisor_socket.h"
#include "tests/support/unit.h"

static struct word_message message;

TEST(words_arrive_as_sent_and_then_the_end_is_seen)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    CHECK(socket_receive_words(ends[1], false, &message) == 0);
    CHECK(socket_send_words(ends[0], "setting", "key", "", "a b.yaml:3", NULL) == 0);
    CHECK(socket_send_words(ends[0], "go", NULL) == 0);
    close(ends[0]);
    REQUIRE(socket_receive_words(ends[1], true, &message) == 1);
    CHECK(!*message.words[2] && !strcmp(message.words[3], "a b.yaml:3"));
    REQUIRE(socket_receive_words(ends[1], true, &message) == 1);
    CHECK(!strcmp(message.words[0], "go") && !*message.words[1] && !*message.words[3]);
    CHECK(socket_receive_words(ends[1], true, &message) == -1);
    CHECK(socket_send_words(ends[1], "go", NULL) == -1);
    close(ends[1]);
}

TEST(a_message_that_is_too_long_is_refused_rather_than_cut)
{
    static char word[WORD_MESSAGE_BYTES];
    memset(word, 'x', sizeof word - 1);
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    CHECK(socket_send_words(ends[0], word, NULL) == -1);
    CHECK(socket_send_words(ends[0], word + 1, NULL) == 0);
    CHECK(socket_receive_words(ends[1], true, &message) == 1 &&
          !strcmp(message.words[0], word + 1));
    close(ends[0]);
    close(ends[1]);
}
