// Prints the number of each signal that it gets, and ends at SIGUSR2. With an argument it first leaves its
// group.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argv;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (argc > 1)
        setpgid(0, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int number; sigwait(&all, &number) == 0 && number != SIGUSR2;)
        printf("got %d\n", number);
    return 0;
}
