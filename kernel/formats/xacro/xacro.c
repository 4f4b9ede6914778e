/* The kernel's side of expand.py. Each text that we send is its size, a newline and its bytes:
 * first the file, and then two for each "find", the path and an error, of which one is empty. Each
 * message from the child is four texts that end in NUL: its kind, a file, a line and its subject.
 */
#include "kernel/formats/xacro/xacro.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"
#include "shm/base/install.h"
#include "shm/base/process.h"

enum { KIND, FILE_NAME, LINE, SUBJECT, MESSAGE_WORDS };

static bool has_expression(const char *text)
{
    return strstr(text, "${") || strstr(text, "$(arg ");
}

/* Old versions of xacro left calls of undefined macros in otherwise complete robots, and plugins
 * have expressions of their own, so neither counts. The parser limits the depth. */
static bool holds_xacro(const struct xml *element, bool is_read)
{
    static const char *const directives[] = {"include", "macro",  "property",    "arg",
                                             "if",      "unless", "insert_block"};
    if (!strncmp(element->name, "xacro:", 6)) {
        if (words_contain((struct words){(const char **)directives, COUNT_OF(directives)},
                          element->name + 6))
            return true;
        is_read = false;
    }
    is_read &= !xml_is(element, "plugin") && !xml_is(element, "gazebo") &&
               !xml_is(element, "transmission");
    bool found = is_read && has_expression(element->text);
    for (size_t i = 0; is_read && i < element->attribute_count; i++)
        found |= has_expression(element->attributes[i].value);
    for (const struct xml *child = element->first_child; child && !found; child = child->next)
        found = holds_xacro(child, is_read);
    return found;
}

bool xacro_is_needed(const struct xml *root)
{
    return !xml_is(root, "mujoco") &&
           (strcasestr(basename(root->place.file), ".xacro") || holds_xacro(root, true));
}

/* If the child has gone, that shows when we next read. */
static void send_text(int socket, const char *bytes, size_t size)
{
    char head[32];
    send(socket, head, (size_t)snprintf(head, sizeof head, "%zu\n", size), MSG_NOSIGNAL);
    for (ssize_t sent = 0; size > 0 && sent >= 0; bytes += sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_NOSIGNAL))) < 0)
            return;
}

/* Packages are also looked for in the folders above the file. In one like /tmp, another user could
 * leave a package for us to run. */
static bool is_planted(const char *path, const char *first_file, struct arena *arena)
{
    struct stat first = {0}, entry, folder;
    stat(first_file, &first);
    for (const char *at = path; strlen(at) > 1; at = file_folder(at, arena))
        if (lstat(at, &entry) == 0 && entry.st_uid != 0 && entry.st_uid != geteuid() &&
            entry.st_uid != first.st_uid && stat(file_folder(at, arena), &folder) == 0 &&
            folder.st_mode & S_IWOTH)
            return true;
    return false;
}

static void answer_find(struct loader *loader, int socket, const char *first_file,
                        char *const *message)
{
    struct place place = {arena_text(loader->arena, message[FILE_NAME]), 0};
    uri_note_includer(loader, place.file, first_file);
    const char *path = uri_find(loader, message[SUBJECT], place, URI_STRICT);
    path = path ? file_absolute_path(path, loader->arena) : "";
    if (is_planted(path, first_file, loader->arena)) {
        report_keep(loader->report, NOWHERE,
                    "will not run '%s', which another user put in a folder that all can write; "
                    "make a copy of your own",
                    path);
        path = "";
    }
    if (*path && !file_is_folder(path))
        loader_note_file(loader, path);
    send_text(socket, path, strlen(path));
    send_text(socket, loader->report->error, *path ? 0 : strlen(loader->report->error));
    loader->report->error[0] = '\0';
}

/* Returns the expansion, or NULL. It leaves an error unless the child ended without a word. */
static const char *converse(struct loader *loader, FILE *child, const char *first_file)
{
    char *message[MESSAGE_WORDS] = {0};
    size_t rooms[MESSAGE_WORDS] = {0};
    const char *expansion = NULL;
    for (size_t word = 0; getdelim(&message[word], &rooms[word], '\0', child) > 0;) {
        if ((word = (word + 1) % MESSAGE_WORDS) != 0)
            continue;
        struct place place = {arena_text(loader->arena, message[FILE_NAME]),
                              (int)strtol(message[LINE], NULL, 10)};
        if (!strcmp(message[KIND], "find"))
            answer_find(loader, fileno(child), first_file, message);
        else if (!strcmp(message[KIND], "warning"))
            loader_warn_once(loader, place, "%s", message[SUBJECT]);
        else if (!strcmp(message[KIND], "error"))
            report_keep(loader->report, place, "%s", message[SUBJECT]);
        else
            expansion = arena_text(loader->arena, message[SUBJECT]);
    }
    for (size_t word = 0; word < MESSAGE_WORDS; word++)
        free(message[word]);
    return expansion;
}

/* Python is isolated from the environment, so no other xacro or PyYAML can take the place of ours.
 */
static pid_t start(struct loader *loader, const char *file, int socket)
{
    struct arena *arena = loader->arena;
    struct words words = words_split(arena, "python3 -I -S -B -X utf8");
    words_add(arena, &words, arena_format(arena, "%s/xacro/expand.py", install_libexec(arena)));
    words_add(arena, &words, file);
    for (size_t i = 0; i < loader->arguments.count; i++)
        words_add(arena, &words, loader->arguments.items[i]);
    words_add(arena, &words, NULL);
    return process_spawn(words.items, &(struct process_options){.parent_death_signal = SIGKILL,
                                                                .input = socket,
                                                                .output = socket});
}

const char *xacro_expand(struct loader *loader, const char *path, const char *bytes, size_t size)
{
    struct place place = {path, 0};
    const char *file = file_absolute_path(path, loader->arena);
    int ends[2] = {-1, -1};
    pid_t process = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0
                        ? -1
                        : start(loader, file, ends[1]);
    FILE *child = process < 0 ? NULL : fdopen(ends[0], "r");
    if (!child)
        report_keep(loader->report, place, "xacro needs python3, which cannot be started: %s",
                    strerror(errno));
    close(ends[1]);
    if (!child) {
        close(ends[0]);
        return NULL;
    }
    loader->report->error[0] = '\0';
    send_text(ends[0], bytes, size);
    const char *expansion = converse(loader, child, file);
    fclose(child);
    int ending = process_wait(process);
    if (process_exit_status(ending) == 128 + SIGALRM)
        report_keep(loader->report, place, "xacro takes too long; the limit is 20 s");
    else if (!expansion && !*loader->report->error)
        report_keep(loader->report, place, "xacro %s", PROCESS_ENDING(ending));
    return ending == 0 ? expansion : NULL;
}

/* The tree is ours, since we have only just parsed it. */
static void restore_places(struct xml *element, struct words files)
{
    size_t last = element->attribute_count - 1;
    if (element->attribute_count && !strcmp(element->attributes[last].name, "yoke:from")) {
        char *rest;
        size_t file = strtoul(element->attributes[last].value, &rest, 10);
        if (file < files.count && *rest == ':')
            element->place = (struct place){files.items[file], (int)strtol(rest + 1, NULL, 10)};
        element->attribute_count--;
    }
    for (const struct xml *child = element->first_child; child; child = child->next)
        restore_places((struct xml *)child, files);
}

int xacro_parse(struct loader *loader, const char *expansion, const char *path,
                const struct xml **root, struct arena *arena)
{
    const struct xml *whole;
    const char *name = arena_format(loader->arena, "%s, once expanded", path ? path : "xacro");
    if (xml_parse(name, expansion, strlen(expansion), &XML_MODEL_FORMAT, &whole, arena,
                  loader->report) < 0)
        return -1;
    if (!(*root = whole->first_child))
        return report_error(loader->report, whole->place, "this holds no model");
    struct words files = {0};
    loader->expansion = arena_text(loader->arena, expansion);
    for (const struct xml *file = xml_child(whole, "file"); file; file = xml_next(file)) {
        const char *stored =
            uri_rooted(loader, uri_normalize(file->text, loader->arena), loader->arena);
        words_add(arena, &files, files.count == 0 && path ? path : stored);
        uri_note_includer(loader, files.items[files.count - 1], files.items[0]);
    }
    restore_places((struct xml *)*root, files);
    return 0;
}
