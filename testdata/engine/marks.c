// A program with marker ranges and no driver, so that all its threads are its own. It does what its arguments
// say, a word at a time. A number before a word is its count.
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tracedeck.h>
#include <unistd.h>

static long count = 1;

static void mark(const char *name, long times) {
    while (times-- > 0) {
        tracedeck_push(name);
        tracedeck_pop();
    }
}

static void nest(long depth) {
    for (long i = 0; i < depth; i++)
        tracedeck_push("nested");
    for (long i = 0; i < depth; i++)
        tracedeck_pop();
}

// Each character takes three bytes.
static void mark_with_long_name(long characters) {
    char *name = calloc(characters + 1, 3);
    for (long i = 0; i < characters; i++)
        memcpy(name + 3 * i, "線", 3);
    mark(name, 1);
    free(name);
}

static void run_children(long children) {
    for (; children > 0; children--) {
        if (fork() == 0) {
            mark("child", 1);
            _exit(0);
        }
        wait(NULL);
    }
}

static void await_line(void) {
    puts("ready");
    fflush(stdout);
    while (getchar() > '\n')
        continue;
}

static void *work_on(void *unused) {
    await_line();
    mark("worker", 1);
    return unused;
}

static void *mark_and_wait(void *unused) {
    mark("worker", 1);
    await_line();
    return unused;
}

static void say_goodbye(void) {
    puts("goodbye");
}

static void leave_to_worker(void) {
    pthread_t worker;
    atexit(say_goodbye);
    pthread_create(&worker, NULL, work_on, NULL);
    pthread_exit(NULL);
}

static void join_worker(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, mark_and_wait, NULL);
    pthread_join(worker, NULL);
}

static void use_up_descriptors(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static void obey(const char *word) {
    if (!strcmp(word, "mark"))
        mark("mark", count);
    else if (!strcmp(word, "nest"))
        nest(count);
    else if (!strcmp(word, "long-name"))
        mark_with_long_name(count);
    else if (!strcmp(word, "children"))
        run_children(count);
    else if (!strcmp(word, "wait"))
        await_line();
    else if (!strcmp(word, "leave"))
        leave_to_worker();
    else if (!strcmp(word, "worker"))
        join_worker();
    else if (!strcmp(word, "limit-files"))
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){count, count});
    else if (!strcmp(word, "no-descriptors"))
        use_up_descriptors();
    else
        abort();
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] >= '0' && argv[i][0] <= '9') {
            count = atol(argv[i]);
            continue;
        }
        obey(argv[i]);
        count = 1;
    }
}
