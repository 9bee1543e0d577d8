#include "record/convert/tasks.h"

#include <signal.h>

struct dated_name {
    char *text;
    int64_t time;
};

struct thread_facts {
    struct dated_name name, nvtx_name;
};

struct process_facts {
    struct dated_name name;
    uint64_t last_image;
    int64_t exited_ns; /* of its main thread, by the kernel; or 0 */
    int execs, injections;
};

struct image_facts {
    int pid;
    int64_t seen_ns;
};

struct task_book {
    struct keys threads, processes, images;
    GArray *switches; /* of struct spool_task */
    int64_t *seen_ns; /* of the current chunk's image */
};

struct task_book *task_book_create(void)
{
    struct task_book *book = g_new(struct task_book, 1);
    *book = (struct task_book){{2, sizeof(struct thread_facts)},
                               {1, sizeof(struct process_facts)},
                               {1, sizeof(struct image_facts)},
                               g_array_new(FALSE, FALSE, sizeof(struct spool_task))};
    return book;
}

void task_book_destroy(struct task_book *book)
{
    for (uint32_t i = 0; i < book->threads.count; i++) {
        struct thread_facts *thread = keys_value(&book->threads, i);
        g_free(thread->name.text);
        g_free(thread->nvtx_name.text);
    }
    for (uint32_t i = 0; i < book->processes.count; i++)
        g_free(((struct process_facts *)keys_value(&book->processes, i))->name.text);
    keys_deinit(&book->threads);
    keys_deinit(&book->processes);
    keys_deinit(&book->images);
    g_array_unref(book->switches);
    g_free(book);
}

static struct thread_facts *thread_of(struct task_book *book, int pid, int tid)
{
    return keys_at(&book->threads, KEY(pid, tid));
}

static struct process_facts *process_of(struct task_book *book, int pid)
{
    return keys_at(&book->processes, KEY(pid));
}

static void offer_name(struct dated_name *name, const char *text, int64_t time)
{
    if (!*text || (name->text && time < name->time))
        return;
    g_free(name->text);
    *name = (struct dated_name){g_strdup(text), time};
}

void survey_task_chunk(struct conversion *conversion)
{
    struct task_book *book = conversion->tasks;
    const struct spool_chunk *chunk = &conversion->chunk;
    struct image_facts *image = keys_at(&book->images, KEY((int64_t)chunk->image));
    image->pid = chunk->pid;
    image->seen_ns = MAX(image->seen_ns, MAX(chunk->seen_ns, chunk->call_started_ns));
    book->seen_ns = &image->seen_ns;
    if (!chunk->pid)
        return;
    struct process_facts *process = process_of(book, chunk->pid);
    process->last_image = MAX(process->last_image, chunk->image);
    offer_name(&process->name, chunk->program, chunk->opened_ns);
    offer_name(&thread_of(book, chunk->pid, chunk->tid)->name, chunk->thread_name,
               chunk->opened_ns);
    offer_name(&thread_of(book, chunk->pid, chunk->tid)->name, chunk->last_name, chunk->seen_ns);
}

static void survey_name(struct task_book *book, const struct spool_task *task)
{
    struct thread_facts *thread = thread_of(book, task->pid, task->tid);
    offer_name(task->entry.detail == NAMED_BY_NVTX ? &thread->nvtx_name : &thread->name,
               TEXT_AFTER(task), task->entry.time);
    if (task->entry.detail != NAMED_BY_EXEC)
        return;
    struct process_facts *process = process_of(book, task->pid);
    offer_name(&process->name, TEXT_AFTER(task), task->entry.time);
    process->execs++;
}

void survey_task_entry(struct conversion *conversion, const struct spool_entry *entry)
{
    struct task_book *book = conversion->tasks;
    const struct spool_task *task = (const void *)entry;
    *book->seen_ns = MAX(*book->seen_ns, entry->time);
    if (entry->type == ENTRY_EXEC) {
        process_of(book, conversion->chunk.pid)->injections++;
    } else if (entry->type == ENTRY_THREAD_NAME) {
        survey_name(book, task);
    } else if (entry->type == ENTRY_FORK && task->pid != task->parent) {
        unwinder_add_fork(conversion->unwinder, task->pid, task->parent, entry->time);
    } else if (entry->type == ENTRY_EXIT && task->pid == task->tid) {
        process_of(book, task->pid)->exited_ns = entry->time;
    } else if (entry->type == ENTRY_SWITCH && entry->time < conversion->stop_ns) {
        g_array_append_vals(book->switches, task, 1);
    }
}

static bool still_runs(int64_t pid, const struct process_facts *process)
{
    return !process->exited_ns && pid > 0 && kill((int)pid, 0) == 0;
}

int64_t image_end(const struct conversion *conversion, uint64_t number)
{
    const struct image_facts *image = keys_lookup(&conversion->tasks->images, KEY((int64_t)number));
    const struct process_facts *process =
        image ? keys_lookup(&conversion->tasks->processes, KEY(image->pid)) : NULL;
    if (!process)
        return conversion->stop_ns;
    if (process->last_image != number)
        return MIN(image->seen_ns, conversion->stop_ns);
    bool lasts = image->pid == conversion->outcome->pid || still_runs(image->pid, process);
    return MIN(lasts ? NEVER : MAX(image->seen_ns, process->exited_ns), conversion->stop_ns);
}

static int compare_switches(const void *a, const void *b)
{
    return compare_integers(((const struct spool_entry *)a)->time,
                            ((const struct spool_entry *)b)->time);
}

static void write_switch(struct conversion *conversion, int64_t thread, int64_t time, int cpu,
                         bool is_in)
{
    EXPORT_ROW(conversion->file, TO_SCHEDULING, file_time(conversion, time), cpu, is_in, thread, 0);
}

/** Every switch in gets its switch out, also where the thread outlasts the recording. */
static void write_scheduling(struct conversion *conversion)
{
    GArray *switches = conversion->tasks->switches;
    local(keys) cpus = {1, sizeof(int64_t)}; /* to the thread that is on it, or 0 */
    g_array_sort(switches, compare_switches);
    for (size_t i = 0; i < switches->len; i++) {
        const struct spool_task *task = &g_array_index(switches, struct spool_task, i);
        int64_t thread = global_tid(task->pid, task->tid),
                *running = keys_at(&cpus, KEY(task->cpu));
        bool is_in = task->entry.detail;
        if (is_in == (*running == thread))
            continue;
        if (*running)
            write_switch(conversion, *running, task->entry.time, task->cpu, false);
        if (is_in)
            write_switch(conversion, thread, task->entry.time, task->cpu, true);
        *running = is_in ? thread : 0;
    }
    for (uint32_t i = 0; i < cpus.count && !conversion->outcome->has_lost_switches; i++) {
        int64_t running = *(int64_t *)keys_value(&cpus, i);
        if (running)
            write_switch(conversion, running, conversion->stop_ns, (int)keys_key(&cpus, i)[0],
                         false);
    }
}

static void write_process(struct conversion *conversion, int64_t pid,
                          const struct process_facts *process)
{
    struct outcome *outcome = conversion->outcome;
    bool is_root = pid == outcome->pid;
    const char *name = process->name.text ?: is_root ? outcome->request->command[0] : NULL;
    if (name)
        EXPORT_ROW(conversion->file, TO_PROCESSES, global_tid(pid, 0), pid, as_text(name));
    if (MAX(process->execs, is_root) > process->injections &&
        outcome->request->traced & TRACED_BY_LIBRARY)
        outcome_remark(outcome, REMARK_ERROR, pid,
                       LACKS
                       "the calls of a program that did not load nspan's library, as one that is "
                       "statically linked, setuid or started without LD_PRELOAD (%s)",
                       name ?: "unnamed");
}

void write_tasks(struct conversion *conversion)
{
    struct task_book *book = conversion->tasks;
    write_scheduling(conversion);
    for (uint32_t i = 0; i < book->threads.count; i++) {
        const struct thread_facts *thread = keys_value(&book->threads, i);
        const int64_t *key = keys_key(&book->threads, i);
        const char *name = thread->nvtx_name.text ?: thread->name.text;
        if (name)
            EXPORT_ROW(conversion->file, TO_THREADS, export_string(conversion->file, name),
                       global_tid(key[0], key[1]));
    }
    process_of(book, conversion->outcome->pid);
    size_t survivors = 0;
    for (uint32_t i = 0; i < book->processes.count; i++) {
        int64_t pid = keys_key(&book->processes, i)[0];
        write_process(conversion, pid, keys_value(&book->processes, i));
        survivors += still_runs(pid, keys_value(&book->processes, i));
    }
    if (survivors && conversion->outcome->has_ended)
        outcome_remark(conversion->outcome, REMARK_WARNING, 0,
                       "The recording ended with the program, but %zu of the processes that it "
                       "started %s still running",
                       survivors, survivors == 1 ? "was" : "were");
}
