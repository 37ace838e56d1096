// Deciding what is recorded. A dispatch is numbered only once the driver has accepted it, yet timing must be
// asked for beforehand. So a dispatch that is surely before the range takes its place in the count early and
// runs untimed, and any other that might be in the range is timed and judged afterwards. That is exact with
// any number of threads.
#include "internal.h"

uint32_t td_armed_apis;

static uint64_t dispatches, frames, commands;

void td_forget_dispatches(void) {
    dispatches = frames = 0;
}

static uint64_t saturating_sum(uint64_t a, uint64_t b) {
    return a + b < a ? TD_UNLIMITED : a + b;
}

static uint64_t last_passed(const struct td_plan *plan) {
    return saturating_sum(plan->skip, plan->count);
}

static bool filters(const struct td_plan *plan) {
    return plan->marker[0] || plan->kernel[0] || plan->skip || plan->count != TD_UNLIMITED;
}

bool td_takes_whole_run(const struct td_plan *plan) {
    return !filters(plan) && !plan->delay_ns && plan->duration_ns == TD_UNLIMITED && !plan->first_dispatch &&
           plan->end_dispatch == TD_UNLIMITED && !plan->first_frame && plan->end_frame == TD_UNLIMITED &&
           !plan->next_frames;
}

static bool is_running(struct td_recording *recording) {
    uint32_t state = td_load(recording->plan->state);
    uint64_t choice = td_load(recording->program_choice);
    if (state < TD_STOPPED && choice && choice >> 2 == td_load(recording->plan->sequence))
        return !(choice & 1);
    return state == TD_RUNNING;
}

// Whether the time is within the delay and duration, and how long until that changes.
static bool is_time(struct td_plan *plan, uint64_t *change_ns) {
    *change_ns = TD_UNLIMITED;
    if (!plan->delay_ns && plan->duration_ns == TD_UNLIMITED)
        return true;
    uint64_t now = td_os_now();
    uint64_t opens = saturating_sum(td_load(plan->started_ns), plan->delay_ns);
    uint64_t closes = saturating_sum(opens, plan->duration_ns);
    if (now < closes)
        *change_ns = (now < opens ? opens : closes) - now;
    return now >= opens && now < closes;
}

// The conditions that the program's work does not open, but for the number of its frame.
static bool is_due(struct td_recording *recording, uint64_t *change_ns) {
    struct td_plan *plan = recording->plan;
    return is_time(plan, change_ns) && is_running(recording) && td_load(frames) >= plan->first_frame &&
           td_load(frames) < plan->end_frame;
}

static bool awaits_present(struct td_recording *recording) {
    return recording->plan->next_frames && !td_load(recording->counted_frame);
}

static bool is_past_next_frames(struct td_recording *recording) {
    uint64_t first = td_load(recording->counted_frame);
    return first && td_load(frames) - first >= recording->plan->next_frames;
}

// Every condition but those on the dispatches themselves.
static bool is_open(struct td_recording *recording, uint64_t *change_ns) {
    return is_due(recording, change_ns) && !awaits_present(recording) &&
           (!recording->plan->marker[0] || td_load(recording->open_markers));
}

static bool is_reached(struct td_recording *recording) {
    return td_load(dispatches) >= recording->plan->first_dispatch &&
           td_load(recording->passed) >= recording->plan->skip;
}

static bool is_passed(struct td_recording *recording) {
    return td_load(dispatches) >= recording->plan->end_dispatch ||
           td_load(recording->passed) >= last_passed(recording->plan) ||
           td_load(frames) >= recording->plan->end_frame || is_past_next_frames(recording);
}

uint64_t td_refresh(void) {
    uint64_t change_ns = TD_UNLIMITED;
    td_lock(&td_core_lock);
    struct td_recording *recording = td_recording();
    bool armed = false;
    if (recording) {
        bool passed = is_passed(recording);
        armed = is_open(recording, &change_ns) && is_reached(recording) && !passed;
        if (!armed)
            __atomic_fetch_and(&recording->process->phase, ~TD_ARMED, __ATOMIC_SEQ_CST);
        td_set_bits(recording->process->phase,
                    (armed ? TD_OPENED | TD_ARMED : TD_GAP) | (passed ? TD_FINISHED : 0));
        td_store(recording->process->dispatches, td_load(dispatches));
    }
    td_store(td_armed_apis, armed ? recording->plan->apis : 0);
    td_unlock(&td_core_lock);
    return change_ns;
}

static bool matches(struct td_recording *recording, struct td_string *name) {
    if (!recording->plan->kernel[0] || (name && td_load(name->matched) == recording))
        return true;
    if (!name || td_load(name->unmatched) == recording)
        return false;
    bool found = recording->kernel && td_os_matches(recording->kernel, name->text);
    if (found)
        td_store(name->matched, recording);
    else
        td_store(name->unmatched, recording);
    return found;
}

static bool count_early(struct td_ticket *ticket, uint64_t *counter, uint64_t limit) {
    for (uint64_t n = td_load(*counter); n < limit;)
        if (td_swap_if(*counter, n, n + 1)) {
            *ticket = (struct td_ticket){.counted = counter, .counted_limit = limit};
            return true;
        }
    return false;
}

static struct td_ticket admit(struct td_recording *recording) {
    td_add(recording->process->in_flight, 1);
    td_watch_exit(true);
    return (struct td_ticket){.recording = recording, .ticks = td_ticks()};
}

static struct td_recording *current_recording(void) {
    if (td_unlikely(td_load(td_must_restart)))
        td_restart();
    return td_recording();
}

struct td_ticket td_command_begin(enum td_api api) {
    struct td_recording *recording = current_recording();
    return recording && td_armed(api) ? admit(recording) : (struct td_ticket){0};
}

struct td_ticket td_dispatch_begin(enum td_api api, struct td_string *name) {
    struct td_ticket ticket = {0};
    struct td_recording *recording = current_recording();
    uint64_t change_ns;
    if (recording && recording->whole && td_armed(api) && is_running(recording))
        return admit(recording);
    if (!recording || !(recording->plan->apis & api) || !is_open(recording, &change_ns) ||
        is_passed(recording) || !matches(recording, name))
        return ticket;
    bool is_before_range = count_early(&ticket, &dispatches, recording->plan->first_dispatch) ||
                           count_early(&ticket, &recording->passed, recording->plan->skip);
    if (is_before_range)
        return ticket;
    if (!td_armed(api))
        td_refresh();
    return admit(recording);
}

bool td_range_begins_within(enum td_api api, uint64_t count) {
    struct td_recording *recording = td_recording();
    uint64_t change_ns;
    return recording && recording->plan->apis & api && !is_passed(recording) &&
           td_load(dispatches) + count > recording->plan->first_dispatch &&
           td_load(recording->passed) + count > recording->plan->skip && is_open(recording, &change_ns);
}

void td_abandon(struct td_ticket *ticket) {
    if (ticket->recording)
        td_add(ticket->recording->process->in_flight, -1);
    ticket->recording = NULL;
}

static bool is_selected(struct td_recording *recording, uint64_t index) {
    struct td_plan *plan = recording->plan;
    if (recording->whole)
        return true;
    if (index < plan->first_dispatch || index >= plan->end_dispatch)
        return false;
    uint64_t passed = td_add(recording->passed, 1);
    return passed >= plan->skip && passed < last_passed(plan);
}

// Arms or disarms, if the count of dispatches has crossed an end of the range.
static void follow_count(void) {
    struct td_recording *recording = td_recording();
    if (!recording)
        return;
    td_store(recording->process->dispatches, td_load(dispatches));
    if (recording->whole)
        return;
    uint64_t change_ns;
    bool due = is_reached(recording) && !is_passed(recording) && is_open(recording, &change_ns);
    if (due != td_armed(UINT32_MAX) ||
        (is_passed(recording) && !(td_load(recording->process->phase) & TD_FINISHED)))
        td_refresh();
}

// Takes back an early count, unless other threads have meanwhile taken numbers that rely on it.
static void uncount(const struct td_ticket *ticket) {
    for (uint64_t n = td_load(*ticket->counted); n && n <= ticket->counted_limit;)
        if (td_swap_if(*ticket->counted, n, n - 1))
            return;
}

uint64_t td_dispatch_end(struct td_ticket *ticket, bool accepted) {
    uint64_t index = 0;
    if (accepted && ticket->counted != &dispatches)
        index = td_add(dispatches, 1);
    if (!accepted && ticket->counted)
        uncount(ticket);
    if (ticket->recording && accepted && is_selected(ticket->recording, index)) {
        if (td_add(ticket->recording->process->recorded, 1) == 0)
            td_set_bits(ticket->recording->process->phase, TD_ENTERED);
    } else {
        td_abandon(ticket);
    }
    follow_count();
    return index;
}

struct td_ticket td_batch_begin(enum td_api api) {
    struct td_recording *recording = current_recording();
    uint64_t change_ns;
    bool open =
        recording && recording->plan->apis & api && is_open(recording, &change_ns) && !is_passed(recording);
    return open ? admit(recording) : (struct td_ticket){0};
}

uint64_t td_dispatch_found(const struct td_ticket *batch, struct td_string *name, struct td_ticket *ticket) {
    *ticket = (struct td_ticket){0};
    if (batch->recording && matches(batch->recording, name)) {
        td_add(batch->recording->process->in_flight, 1);
        *ticket = *batch;
    }
    return td_dispatch_end(ticket, true);
}

static enum td_verdict judge(struct td_recording *recording, enum td_api api, uint64_t first,
                             uint64_t count) {
    uint64_t change_ns;
    if (!recording || !(recording->plan->apis & api) || !is_due(recording, &change_ns) ||
        awaits_present(recording) || is_passed(recording))
        return TD_RECORD_NONE;
    struct td_plan *plan = recording->plan;
    if (first < plan->first_dispatch)
        return first + count <= plan->first_dispatch ? TD_RECORD_NONE : TD_RECORD_SOME;
    return filters(plan) || first + count > plan->end_dispatch ? TD_RECORD_SOME : TD_RECORD_ALL;
}

enum td_verdict td_dispatches_begin(enum td_api api, uint64_t count, struct td_ticket *ticket,
                                    uint64_t *first) {
    struct td_recording *recording = current_recording();
    enum td_verdict verdict;
    *first = td_load(dispatches);
    for (;;) {
        verdict = judge(recording, api, *first, count);
        *ticket = verdict == TD_RECORD_NONE ? (struct td_ticket){0} : admit(recording);
        if (verdict == TD_RECORD_SOME || td_swap_if(dispatches, *first, *first + count))
            break;
        td_abandon(ticket); // another thread has taken those numbers
    }
    if (verdict == TD_RECORD_ALL && count) {
        td_add(recording->passed, count);
        td_add(recording->process->recorded, count);
        td_set_bits(recording->process->phase, TD_ENTERED);
    }
    follow_count();
    return verdict;
}

void td_count_marker(struct td_recording *recording, int step) {
    td_add(recording->open_markers, step);
    td_refresh();
}

uint64_t td_current_frame(void) {
    return td_load(frames);
}

uint64_t td_frame_end(void) {
    uint64_t frame = td_add(frames, 1);
    uint64_t change_ns;
    uint64_t unknown = 0;
    struct td_recording *recording = current_recording();
    if (!recording)
        return frame;
    struct td_plan *plan = recording->plan;
    bool counts_frames = plan->next_frames || plan->end_frame != TD_UNLIMITED;
    if (counts_frames && td_armed(UINT32_MAX)) // frames that draw nothing also end a range
        td_set_bits(recording->process->phase, TD_ENTERED);
    if (awaits_present(recording) && is_due(recording, &change_ns))
        td_swap_if(recording->counted_frame, unknown, frame + 1);
    if (frame + 1 == plan->first_frame || frame + 1 == plan->end_frame || plan->next_frames)
        td_refresh();
    return frame;
}

void td_submit(const struct td_ticket *ticket, struct td_command *command, const struct td_call *call) {
    command->number = td_add(commands, 1);
    if (call->record) {
        command->flags |= TD_HAS_CALL;
        command->before = call->start;
        command->after = call->end;
    } else {
        command->before = ticket->ticks;
        command->after = td_ticks();
    }
    if (ticket->recording == td_recording())
        td_write(TD_COMMAND, command, sizeof *command, (struct td_text){0});
}

void td_complete(struct td_ticket *ticket, struct td_completion *completion) {
    completion->seen = td_ticks();
    if (ticket->recording == td_recording())
        td_write(TD_COMPLETION, completion, sizeof *completion, (struct td_text){0});
    td_abandon(ticket);
}
