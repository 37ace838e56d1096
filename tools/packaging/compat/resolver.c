// Go's package net is compiled against this machine's headers, which call this function res_search.
// Before glibc 2.34 it was __res_search.
int __res_search(const char *name, int class, int type, unsigned char *answer, int size);

__attribute__((visibility("hidden"))) int res_search(const char *name, int class, int type,
                                                     unsigned char *answer, int size) {
    return __res_search(name, class, type, answer, size);
}
