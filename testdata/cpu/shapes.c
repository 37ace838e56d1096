// Call stacks that are hard to follow. The first argument chooses one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

KEEP void leaf(long ms) {
    burn(ms);
}

KEEP void recurse(long depth) {
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf(100);
    sink++;
}

KEEP void *worker(void *ms) {
    pthread_setname_np(pthread_self(), "worker");
    leaf((long)ms);
    return NULL;
}

KEEP void threads(long count, long ms) {
    pthread_t *all = calloc(count, sizeof *all);
    for (long i = 0; i < count; i++)
        pthread_create(&all[i], NULL, worker, (void *)ms);
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

KEEP void on_signal(int number) {
    leaf(100);
    sink += number;
}

KEEP void signalled(void) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    sink++;
}

KEEP void ask_time(void) {
    struct timespec now;
    for (long end = cpu_ms() + 100; cpu_ms() < end;)
        for (int i = 0; i < 20000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

KEEP void load_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    dlclose(plugin);
}

// realigned makes the compiler describe its frame by DWARF expressions.
KEEP void realigned(long size) {
    _Alignas(64) volatile char aligned[64];
    volatile char varying[size];
    aligned[0] = varying[0] = 1;
    leaf(100);
    sink += aligned[0] + varying[0];
}

// sparse leaves most pages of its frame untouched.
KEEP void sparse(long ms) {
    volatile char line[20 << 10];
    line[0] = 1;
    leaf(ms);
    sink += line[0];
}

// vast has a frame that no copy of the stack reaches across.
KEEP void vast(void) {
    volatile char table[1 << 20];
    table[0] = 1;
    leaf(100);
    sink += table[0];
}

KEEP void generated(void) {
    // push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
    static const unsigned char count_down[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                               0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx count down\n", (unsigned long)code, sizeof count_down);
    fclose(map);
    for (long end = cpu_ms() + 100; cpu_ms() < end;)
        ((void (*)(long))code)(1000000);
}

KEEP void child_work(void) {
    leaf(100);
    sink++;
}

KEEP void family(const char *program) {
    if (fork() == 0) {
        child_work();
        execl(program, program, "200", NULL); // which counts from before the exec
        _exit(1);
    }
    wait(NULL);
}

KEEP void touch_pages(void) {
    for (long end = cpu_ms() + 200; cpu_ms() < end;) {
        volatile char *pages =
            mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (long at = 0; at < 1 << 20; at += 4096)
            pages[at] = 1;
        munmap((void *)pages, 1 << 20);
    }
}

KEEP void phase_a(void) {
    burn(60);
}
KEEP void phase_b(void) {
    burn(60);
}

// obey runs a phase for each letter that it reads, and answers each with a dot.
KEEP void *obey(void *unused) {
    for (char letter; write(1, ".", 1) == 1 && read(0, &letter, 1) == 1; sink++) {
        if (letter == 'a')
            phase_a();
        if (letter == 'b')
            phase_b();
        if (letter == 't')
            threads(1, 60);
    }
    return unused;
}

int main(int argc, char **argv) {
    const char *shape = argc > 1 ? argv[1] : "";
    if (!strcmp(shape, "recurse"))
        recurse(atol(argv[2]));
    if (!strcmp(shape, "threads"))
        threads(atol(argv[2]), atol(argv[3]));
    if (!strcmp(shape, "signal"))
        signalled();
    if (!strcmp(shape, "vdso"))
        ask_time();
    if (!strcmp(shape, "plugin"))
        load_plugin(argv[2]);
    if (!strcmp(shape, "realigned"))
        realigned(argc);
    if (!strcmp(shape, "sparse"))
        sparse(1000);
    if (!strcmp(shape, "vast"))
        vast();
    if (!strcmp(shape, "jit"))
        generated();
    if (!strcmp(shape, "family"))
        family(argv[2]);
    if (!strcmp(shape, "faults"))
        touch_pages();
    if (!strcmp(shape, "sleep"))
        leaf(20), usleep(200000), leaf(20);
    if (!strcmp(shape, "obey")) {
        pthread_t thread;
        pthread_create(&thread, NULL, obey, NULL);
        if (argc > 2)
            pthread_exit(NULL);
        pthread_join(thread, NULL);
    }
    sink++;
    return 0;
}
