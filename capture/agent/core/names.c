// Strings and functions, which records refer to by number.
#include <stdlib.h>

#include "internal.h"

static struct td_string *strings[4096];

uint32_t td_new_id(void) {
    static uint32_t last;
    return td_add(last, 1) + 1;
}

// FNV-1a.
uint64_t td_hash(uint64_t seed, struct td_text text) {
    uint64_t hash = seed ^ 0xcbf29ce484222325;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ ((const unsigned char *)text.bytes)[i]) * 0x100000001b3;
    return hash;
}

static struct td_string *search(struct td_string *string, const char *text) {
    while (string && strcmp(string->text, text) != 0)
        string = string->next;
    return string;
}

// The caller holds the core's lock.
static struct td_string *insert(struct td_string **bucket, const char *text) {
    struct td_string *string = calloc(1, sizeof *string + strlen(text) + 1);
    if (!string)
        return NULL;
    strcpy(string->text, text);
    string->id = td_new_id();
    string->next = *bucket;
    td_store(*bucket, string);
    return string;
}

struct td_string *td_intern(const char *text) {
    if (!text)
        return NULL;
    struct td_string **bucket = &strings[td_hash(0, td_text(text)) % TD_LENGTH(strings)];
    struct td_string *string = search(td_load(*bucket), text);
    if (string)
        return string;
    td_lock(&td_core_lock);
    string = search(*bucket, text);
    if (!string)
        string = insert(bucket, text);
    td_unlock(&td_core_lock);
    if (!string)
        td_drop(TD_LACK_MEMORY);
    return string;
}

// Two threads may define the same thing at once, which does no harm.
uint32_t td_string_id(struct td_string *string) {
    if (!string)
        return 0;
    struct td_recording *recording = td_recording();
    if (td_load(string->defined) != recording &&
        td_define(TD_STRING, string->id, NULL, (struct td_text[TD_DEFINITION_TEXTS]){td_text(string->text)}))
        td_store(string->defined, recording);
    return string->id;
}

bool td_define_function(struct td_function *function, struct td_recording *recording) {
    static uint16_t last;
    if (td_load(function->defined) == recording)
        return true;
    td_lock(&td_core_lock);
    if (!function->id)
        function->id = ++last;
    td_unlock(&td_core_lock);
    struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(function->name), td_text(function->format)};
    if (!td_define(TD_FUNCTION, function->id, (uint64_t[4]){function->api}, texts))
        return false;
    td_store(function->defined, recording);
    return true;
}

void td_notice(const char *message) {
    td_define(TD_NOTICE, 0, NULL, (struct td_text[TD_DEFINITION_TEXTS]){td_text(message)});
}

void td_notice_once(struct td_recording **told, const char *message) {
    struct td_recording *recording = td_recording();
    if (td_load(*told) == recording)
        return;
    td_store(*told, recording);
    td_notice(message);
}

void td_drop(enum td_lack lack) {
    struct td_recording *recording = td_recording();
    if (!recording)
        return;
    td_set_bits(recording->plan->lacks, lack);
    td_add(recording->process->dropped, 1);
}
