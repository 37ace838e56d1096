// Launches fill, then scale and reduce three times each, and exits with the status in its first argument.
// With a second, it waits for a line of input before it exits.
#include <stdio.h>
#include <stdlib.h>

void stand_in_launch(const char *name);

int main(int argc, char **argv) {
    stand_in_launch("fill(float*, int)");
    for (int i = 0; i < 3; i++) {
        stand_in_launch("scale(float*)");
        stand_in_launch("reduce(float*)");
    }
    puts("launched");
    fflush(stdout);
    if (argc > 2)
        getchar();
    return argc > 1 ? atoi(argv[1]) : 0;
}
