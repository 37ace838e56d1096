// A Windows OpenCL program that does what it is told, a word at a time: first by its arguments, then, after
// the word "listen", by its input. A number before a word is its count, and each line of input is answered
// with "ok". It links OpenCL, or with LOADS loads it by name. As a library it offers obey().
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracedeck.h>
#include <windows.h>

#include <aclapi.h>

#ifdef LOADS
static HMODULE loader;
#define CL(function) ((__typeof__(&function))(void *)GetProcAddress(loader, #function))
#else
#define CL(function) function
#endif
#define CHECK(call) check((call), #call)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel add_one, add_ten;
static cl_mem counter;
static long count = 1;
static UINT inherited_mode;

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s gave %d\n", what, status);
        TerminateProcess(GetCurrentProcess(), 99);
    }
}

static cl_kernel make_kernel(cl_program program, const char *name) {
    cl_kernel kernel = CL(clCreateKernel)(program, name, NULL);
    CHECK(CL(clSetKernelArg)(kernel, 0, sizeof counter, &counter));
    return kernel;
}

static void set_up(void) {
    const char *source = "__kernel void add_one(__global int *n) { atomic_add(n, 1); }\n"
                         "__kernel void add_ten(__global int *n) { atomic_add(n, 10); }\n";
    cl_platform_id platform;
    int zero = 0;
    if (context)
        return;
#ifdef LOADS
    FreeLibrary(LoadLibraryA("OpenCL.dll")); // as a program does that first looks whether it is there
    loader = LoadLibraryExW(L"OPENCL.DLL", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
#endif
    CHECK(CL(clGetPlatformIDs)(1, &platform, NULL));
    CHECK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CHECK(CL(clBuildProgram)(program, 1, &device, NULL, NULL, NULL));
    counter = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
    add_one = make_kernel(program, "add_one");
    add_ten = make_kernel(program, "add_ten");
}

static void launch(cl_kernel kernel, long times) {
    size_t one = 1;
    while (times-- > 0)
        CHECK(CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
}

static void print_counter(void) {
    int value;
    cl_command_queue_properties flags;
    CHECK(CL(clEnqueueReadBuffer)(queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    CHECK(CL(clGetCommandQueueInfo)(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    printf("counter %d flags %d\n", value, (int)flags);
}

// Also makes sure that a call leaves the thread's last error alone.
static DWORD WINAPI ask(void *times) {
    cl_uint units;
    for (uintptr_t i = 0; i < (uintptr_t)times; i++) {
        SetLastError(1234);
        CHECK(CL(clGetDeviceInfo)(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
        CHECK(GetLastError() - 1234);
    }
    return 0;
}

static HANDLE start_asking(uintptr_t times) {
    return CreateThread(NULL, 0, ask, (void *)times, 0, NULL);
}

// Of buffers of 100, 101 and more bytes, all but the last are released.
__attribute__((noinline)) static void leak_last_buffer(void) {
    cl_mem *buffers = calloc(count, sizeof *buffers);
    for (long i = 0; i < count; i++)
        buffers[i] = CL(clCreateBuffer)(context, 0, 100 + i, NULL, NULL);
    for (long i = 0; i < count - 1; i++)
        CHECK(CL(clReleaseMemObject)(buffers[i * 7 % (count - 1)]));
    free(buffers);
}

static void obey_opencl(const char *word) {
    set_up();
    if (!strcmp(word, "launch"))
        launch(add_one, count);
    else if (!strcmp(word, "ten"))
        launch(add_ten, count);
    else if (!strcmp(word, "finish"))
        CHECK(CL(clFinish)(queue));
    else if (!strcmp(word, "print"))
        print_counter();
    else if (!strcmp(word, "ask"))
        ask((void *)(uintptr_t)count);
    else if (!strcmp(word, "buffers"))
        leak_last_buffer();
    else if (!strcmp(word, "brief-threads"))
        for (long i = 0; i < count; i++)
            WaitForSingleObject(start_asking(1), INFINITE);
    else if (!strcmp(word, "busy-threads"))
        for (long i = 0; i < count; i++)
            start_asking(UINTPTR_MAX);
    else
        check(CL_INVALID_VALUE, word);
}

static void run_child(char *environment) {
    wchar_t self[MAX_PATH], line[] = L"child 2 ten finish";
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    GetModuleFileNameW(NULL, self, MAX_PATH);
    CHECK(!CreateProcessW(self, line, NULL, NULL, FALSE, 0, environment, NULL, &startup, &child));
    WaitForSingleObject(child.hProcess, INFINITE);
}

// Says who may use a pipe.
static void print_rights(const char *name) {
    HANDLE pipe = CreateFileA(name, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL), token;
    TOKEN_USER user[8];
    DWORD size;
    ACL *rights = NULL;
    CHECK(GetSecurityInfo(pipe, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &rights, NULL,
                          &(void *){0}));
    CHECK(!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
          !GetTokenInformation(token, TokenUser, user, sizeof user, &size));
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; rights && GetAce(rights, i, (void **)&entry); i++)
        puts(EqualSid(&entry->SidStart, user->User.Sid) ? "this user" : "another");
}

__declspec(dllexport) void obey(const char *word) {
    if (word[0] >= '0' && word[0] <= '9') {
        count = atol(word);
        return;
    }
    if (!strcmp(word, "exit-process"))
        ExitProcess(count);
    else if (!strcmp(word, "terminate"))
        TerminateProcess(GetCurrentProcess(), count);
    else if (!strcmp(word, "violate"))
        *(volatile int *)VirtualAlloc(NULL, 1, MEM_COMMIT, PAGE_NOACCESS) = 1;
    else if (!strcmp(word, "child"))
        run_child(NULL);
    else if (!strcmp(word, "cleared-child"))
        run_child("SystemRoot=C:\\windows\0");
    else if (!strcmp(word, "error-mode"))
        printf("error mode %u\n", inherited_mode);
    else if (!strcmp(word, "sleep"))
        Sleep(count);
    else if (!strcmp(word, "pid"))
        printf("pid %lu\n", GetCurrentProcessId());
    else if (!strcmp(word, "language"))
        printf("language %04x code page %u\n", GetUserDefaultUILanguage(), GetACP());
    else if (!strncmp(word, "rights-", 7))
        print_rights(word + 7);
    else if (!strncmp(word, "plugin-", 7))
        ((void (*)(const char *))(void *)GetProcAddress(LoadLibraryA("plugin.dll"), "obey"))(word + 7);
    else if (!strncmp(word, "push-", 5))
        tracedeck_push(word + 5);
    else if (!strcmp(word, "pop"))
        tracedeck_pop();
    else
        obey_opencl(word);
    fflush(stdout);
    count = 1;
}

int main(int argc, char **argv) {
    char line[256];
    inherited_mode = SetErrorMode(SEM_NOGPFAULTERRORBOX);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "listen")) {
            obey(argv[i]);
            continue;
        }
        for (puts("ready"); fflush(stdout), fgets(line, sizeof line, stdin); puts("ok"))
            for (char *word = strtok(line, " \r\n"); word; word = strtok(NULL, " \r\n"))
                obey(word);
    }
    return 0;
}
