// The files that a program's source includes, read when it is built: they may be edited or gone a moment
// later.
#ifndef TD_CL_INCLUDES_H
#define TD_CL_INCLUDES_H

#include "opencl.h"

#pragma GCC visibility push(hidden)

// For each directive, four texts that end in a zero: the path of the file that has it, which is empty for the
// program's source; the name that it gives; the path of the file that it means; and that file's text, the
// first time that it is met. An embedded header has its name for a path.
struct td_cl_includes {
    char *bytes;
    size_t length;
};

// The headers that clCompileProgram is handed. A text may be null.
struct td_cl_embedded {
    cl_uint count;
    const char **names;
    char **texts;
};

// Adds what a source includes, directly or not. It runs no preprocessor, so it takes the files of every
// branch, and none that a macro names.
void td_cl_find_includes(struct td_cl_includes *found, const char *source, const char *options,
                         struct td_cl_embedded embedded);
void td_cl_add_includes(struct td_cl_includes *to, struct td_text more);

#pragma GCC visibility pop

#endif
