// Does what it is told, a word at a time: first by its arguments, then, after the word "listen", by its
// input. A number before a word is its count. Each line of input is answered with "ok".
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tracedeck.h>

#include "setup.h"

static char **arguments;
static long count;
static cl_event slow_event;

static void run_threads(void *(*run)(void *), long threads, long at_once) {
    pthread_t ids[16];
    for (; threads > 0; threads -= at_once) {
        for (long i = 0; i < at_once; i++)
            pthread_create(&ids[i], NULL, run, NULL);
        for (long i = 0; i < at_once; i++)
            pthread_join(ids[i], NULL);
    }
}

static void *launch_on_own_queue(void *unused) {
    cl_command_queue own = MAKE(clCreateCommandQueueWithProperties(context, device, NULL, &status));
    for (long i = 0; i < count; i++) {
        launch_on(own, add_one, NULL, NULL);
        if (i % 16 == 0)
            CHECK(clFinish(own));
    }
    CHECK(clFinish(own));
    CHECK(clReleaseCommandQueue(own));
    return unused;
}

static void *ask_once(void *unused) {
    cl_uint units;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    return unused;
}

static void launch_and_print(void) {
    launch(1);
    print_counter();
}

static void CL_CALLBACK die_in_callback(cl_event event, cl_int status, void *data) {
    (void)event, (void)status, (void)data;
    kill(getpid(), SIGKILL);
}

// Learns that a launch has ended in one of the ways that are not clFinish.
static void wait_by(const char *way) {
    cl_event event;
    cl_int state = CL_QUEUED;
    launch_on(queue, add_one, NULL, &event);
    CHECK(clFlush(queue));
    if (!strcmp(way, "event"))
        CHECK(clWaitForEvents(1, &event));
    while (!strcmp(way, "polling") && state != CL_COMPLETE)
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    if (!strcmp(way, "other-queue")) {
        cl_command_queue other = MAKE(clCreateCommandQueueWithProperties(context, device, NULL, &status));
        launch_on(other, add_ten, event, NULL);
        CHECK(clFinish(other));
    }
    if (!strcmp(way, "callback")) {
        CHECK(clSetEventCallback(event, CL_COMPLETE, die_in_callback, NULL));
        pause();
    }
}

static void launch_out_of_order(void) {
    cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue own = MAKE(clCreateCommandQueueWithProperties(context, device, unordered, &status));
    cl_event gate = MAKE(clCreateUserEvent(context, &status)), free_running;
    launch_on(own, add_one, NULL, &free_running);
    launch_on(own, add_ten, gate, NULL);
    CHECK(clWaitForEvents(1, &free_running));
}

// The launches begin together, once all are queued.
static void launch_gated(void) {
    cl_event gate = MAKE(clCreateUserEvent(context, &status));
    for (long i = 0; i < count; i++)
        launch_on(queue, add_one, gate, NULL);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void launch_blocked(void) {
    launch_on(queue, add_ten, MAKE(clCreateUserEvent(context, &status)), NULL);
}

// Returns once the kernel runs, so that the driver's compiler is idle.
static void launch_slow(void) {
    const char *text =
        "__kernel void slow(volatile __global int *n) { for (ulong i = 0; i < 1ul << 34; i++) *n; }";
    program = MAKE(clCreateProgramWithSource(context, 1, &text, NULL, &status));
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    launch_on(queue, make_kernel("slow"), NULL, &slow_event);
    CHECK(clFlush(queue));
    for (cl_int state = CL_QUEUED; state > CL_RUNNING; usleep(1000))
        CHECK(clGetEventInfo(slow_event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
}

static void CL_CALLBACK touch(void *place) {
    **(volatile int **)place = 1;
}

static void CL_CALLBACK touch_at_end(cl_event event, cl_int status, void *memory) {
    (void)event, (void)status;
    touch(&memory);
}

static void CL_CALLBACK touch_when_destroyed(cl_mem buffer, void *memory) {
    (void)buffer;
    touch(&memory);
}

// Queues work on a page in some way, and takes the page away. Only "and-wait" first waits for the work.
static void lend(const char *way) {
    int *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int waits = !strcmp(way, "and-wait");
    if (waits || !strcmp(way, "upload"))
        CHECK(clEnqueueWriteBuffer(queue, counter, CL_FALSE, 0, sizeof *page, page, 0, NULL, NULL));
    if (waits || !strcmp(way, "download"))
        CHECK(clEnqueueReadBuffer(queue, counter, CL_FALSE, 0, sizeof *page, page, 0, NULL, NULL));
    if (waits || !strcmp(way, "buffer")) {
        cl_mem lent = MAKE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, page, &status));
        CHECK(clEnqueueCopyBuffer(queue, counter, lent, 0, 0, sizeof *page, 0, NULL, NULL));
        CHECK(clReleaseMemObject(lent));
    }
    if (!strcmp(way, "destructor")) {
        cl_mem brief = MAKE(clCreateBuffer(context, 0, 4096, NULL, &status));
        CHECK(clSetMemObjectDestructorCallback(brief, touch_when_destroyed, page));
        CHECK(clEnqueueCopyBuffer(queue, counter, brief, 0, 0, sizeof *page, 0, NULL, NULL));
        CHECK(clReleaseMemObject(brief));
    }
    if (!strcmp(way, "pointer")) {
        CHECK(clSetKernelArgSVMPointer(add_ten, 0, page));
        launch_on(queue, add_ten, NULL, NULL);
    }
    if (!strcmp(way, "native"))
        CHECK(clEnqueueNativeKernel(queue, touch, &page, sizeof page, 0, NULL, NULL, 0, NULL, NULL));
    if (!strcmp(way, "callback"))
        CHECK(clSetEventCallback(slow_event, CL_COMPLETE, touch_at_end, page));
    if (waits)
        CHECK(clFinish(queue));
    mprotect(page, 4096, PROT_NONE);
}

static void *exit_here(void *unused) {
    (void)unused;
    exit(0);
}

static void exit_on_signal(int number) {
    (void)number;
    exit(0);
}

static void raise_exit(void) {
    signal(SIGUSR1, exit_on_signal);
    raise(SIGUSR1);
}

// glibc's own exit hangs if it has interrupted malloc.
static void exit_outside_libc(int number, siginfo_t *unused, void *interrupted) {
    (void)unused;
    Dl_info library;
    void *place = (void *)((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP];
    if (!dladdr(place, &library) || !strstr(library.dli_fname, "libc.so"))
        exit_on_signal(number);
}

// A handler calls exit after `count` microseconds, wherever this thread then is in the driver or the agent.
static void work_until_signal(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = exit_outside_libc, .sa_flags = SA_SIGINFO}, NULL);
    timer_t timer;
    struct sigevent to_here = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    to_here._sigev_un._tid = gettid();
    timer_create(CLOCK_MONOTONIC, &to_here, &timer);
    timer_settime(timer, 0,
                  &(struct itimerspec){.it_value.tv_nsec = count * 1000, .it_interval.tv_nsec = 370000},
                  NULL);
    for (;;) {
        launch(20);
        CHECK(clFinish(queue));
    }
}

static void make_invalid_calls(void) {
    size_t five = 5, two = 2;
    cl_int error;
    char byte;
    printf("%d", clEnqueueNDRangeKernel(queue, add_one, 1, NULL, &five, &two, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(queue, add_one, 9, NULL, &five, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueReadBuffer(queue, counter, CL_TRUE, 100, 1, &byte, 0, NULL, NULL));
    printf(" %d", clSetKernelArg(add_one, 7, sizeof counter, &counter));
    printf(" %d", clCreateKernel(program, "missing", &error) ? 0 : error);
    printf(" %d", clCreateBuffer(context, 0, 0, NULL, NULL) == NULL);
    printf(" %d\n", clFinish(NULL));
}

static void fork_and(const char *what) {
    pid_t child = fork();
    if (child == 0 && !strcmp(what, "exec"))
        execl(arguments[0], arguments[0], "2", "launch", "print", NULL);
    if (child == 0 && !strcmp(what, "call"))
        ask_once(NULL);
    if (child == 0)
        exit(0);
    waitpid(child, NULL, 0);
}

static void obey_lifetime(const char *word) {
    if (!strcmp(word, "exit"))
        exit(count);
    else if (!strcmp(word, "_exit"))
        _exit(count);
    else if (!strcmp(word, "abort"))
        abort();
    else if (!strcmp(word, "segfault"))
        *(volatile int *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    else if (!strcmp(word, "raise"))
        raise(count);
    else if (!strcmp(word, "at-exit"))
        atexit(launch_and_print);
    else if (!strcmp(word, "block-at-exit"))
        atexit(launch_blocked);
    else if (!strcmp(word, "thread-exit"))
        run_threads(exit_here, 1, 1);
    else if (!strcmp(word, "handler-exit"))
        work_until_signal();
    else if (!strcmp(word, "signal-exit"))
        raise_exit();
    else if (!strcmp(word, "exec"))
        execl(arguments[0], arguments[0], "2", "launch", "print", NULL);
    else if (!strncmp(word, "fork-", 5))
        fork_and(word + 5);
    else if (!strcmp(word, "limit-files"))
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){count, count});
    else if (!strcmp(word, "alarm"))
        ualarm(count, 0);
    else if (!strcmp(word, "sleep"))
        usleep(count * 1000);
    else
        check(CL_INVALID_VALUE, word);
}

static void obey(const char *word) {
    if (word[0] >= '0' && word[0] <= '9') {
        count = atol(word);
        return;
    }
    if (!strcmp(word, "launch"))
        launch(count);
    else if (!strcmp(word, "ten"))
        launch_on(queue, add_ten, NULL, NULL);
    else if (!strcmp(word, "spin"))
        launch_on(queue, make_kernel("spin"), NULL, NULL);
    else if (!strcmp(word, "finish"))
        CHECK(clFinish(queue));
    else if (!strcmp(word, "print"))
        print_counter();
    else if (!strcmp(word, "pid"))
        printf("pid %d\n", getpid());
    else if (!strcmp(word, "ask"))
        for (long i = 0; i < count; i++)
            ask_once(NULL);
    else if (!strcmp(word, "release-queue"))
        CHECK(clReleaseCommandQueue(queue));
    else if (!strcmp(word, "blocked"))
        launch_blocked();
    else if (!strcmp(word, "gated"))
        launch_gated();
    else if (!strcmp(word, "slow"))
        launch_slow();
    else if (!strncmp(word, "lend-", 5))
        lend(word + 5);
    else if (!strncmp(word, "find-", 5))
        clGetExtensionFunctionAddressForPlatform(platform, word + 5);
    else if (!strcmp(word, "out-of-order"))
        launch_out_of_order();
    else if (!strcmp(word, "invalid"))
        make_invalid_calls();
    else if (!strcmp(word, "on-8-threads"))
        run_threads(launch_on_own_queue, 8, 8);
    else if (!strcmp(word, "brief-threads"))
        run_threads(ask_once, count, 4);
    else if (!strncmp(word, "wait-", 5))
        wait_by(word + 5);
    else if (!strncmp(word, "push-", 5))
        tracedeck_push(word + 5);
    else if (!strcmp(word, "pop"))
        tracedeck_pop();
    else if (!strcmp(word, "start"))
        tracedeck_start();
    else if (!strcmp(word, "stop"))
        tracedeck_stop();
    else
        obey_lifetime(word);
    count = 1;
}

int main(int argc, char **argv) {
    char line[256];
    arguments = argv;
    count = 1;
    set_up();
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "listen")) {
            obey(argv[i]);
            continue;
        }
        for (puts("ready"); fgets(line, sizeof line, stdin); puts("ok"))
            for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n"))
                obey(word);
    }
    return 0;
}
