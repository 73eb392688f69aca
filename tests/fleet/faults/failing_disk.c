/* Preloaded into a process, makes one chosen write, flush or rename fail: SQLite's too.
 *
 * FAILING_DISK_FOLDER: only files below it count.
 * FAILING_DISK_COUNTDOWN: a file that holds one number, shared with the test. Each call takes one
 * off, and the call that reaches zero fails with EIO. A run of writes to one file counts once.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long long *countdown;
static const char *folder;
static int last_written = -1;

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv("FAILING_DISK_COUNTDOWN");
    folder = getenv("FAILING_DISK_FOLDER");
    if (!path || !folder) return;
    int file = open(path, O_RDWR);
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static int counts(const char *path) {
    return countdown && *countdown > 0 && !strncmp(path, folder, strlen(folder));
}

static int fails(int written) {
    int is_same_run = written >= 0 && written == last_written;
    last_written = written;
    if (is_same_run || __sync_sub_and_fetch(countdown, 1) != 0) return 0;
    errno = EIO;
    return 1;
}

static int file_counts(int file) {
    char link[64], path[4096] = "";
    if (file <= 2 || !countdown || *countdown <= 0) return 0;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && counts(path);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t write(int file, const void *data, size_t size) {
    return file_counts(file) && fails(file) ? -1 : REAL(write)(file, data, size);
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t at) {
    return file_counts(file) && fails(file) ? -1 : REAL(pwrite64)(file, data, size, at);
}

int fsync(int file) { return file_counts(file) && fails(-1) ? -1 : REAL(fsync)(file); }

int fdatasync(int file) { return file_counts(file) && fails(-1) ? -1 : REAL(fdatasync)(file); }

int rename(const char *from, const char *to) {
    return counts(to) && fails(-1) ? -1 : REAL(rename)(from, to);
}
