// Its first thread ends with ExitThread, and its second, a while later, gives the process the status 7.
#include <tracedeck.h>
#include <windows.h>

static DWORD WINAPI work(void *unused) {
    (void)unused;
    Sleep(700);
    tracedeck_push("worker");
    tracedeck_pop();
    return 7;
}

int main(void) {
    for (int i = 0; i < 200000; i++) { // enough for the agent to start its second thread
        tracedeck_push("first");
        tracedeck_pop();
    }
    CloseHandle(CreateThread(NULL, 0, work, NULL, 0, NULL));
    ExitThread(3);
}
