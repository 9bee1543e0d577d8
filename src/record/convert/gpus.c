#include "record/convert/gpus.h"

struct seen_gpu {
    struct spool_gpu gpu;
    int pid;
};

struct gpu_book {
    GArray *seen;
    struct keys sampled; /* an ordinal of nspan's own to the int64_t id */
    struct keys metrics; /* names, numbered */
    struct keys series;  /* those of GPU and name that have their row */
};

struct gpu_book *gpu_book_create(void)
{
    struct gpu_book *book = g_new(struct gpu_book, 1);
    *book = (struct gpu_book){
        g_array_new(FALSE, FALSE, sizeof(struct seen_gpu)), {1, sizeof(int64_t)}, {1}, {2}};
    return book;
}

void gpu_book_destroy(struct gpu_book *book)
{
    g_array_unref(book->seen);
    keys_deinit(&book->sampled);
    keys_deinit(&book->metrics);
    keys_deinit(&book->series);
    g_free(book);
}

void survey_gpu(struct conversion *conversion, const struct spool_gpu *gpu)
{
    struct seen_gpu seen = {*gpu, conversion->chunk.pid};
    seen.gpu.name[sizeof gpu->name - 1] = seen.gpu.bus[sizeof gpu->bus - 1] = 0;
    for (char *letter = seen.gpu.bus; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    g_array_append_val(conversion->gpus->seen, seen);
}

/**
 * GPUs are numbered in the order of their buses, like nvidia-smi's. Those that the program did not
 * see count too, so that the files of ranks which each see one GPU agree.
 */
static GList *list_buses(const struct gpu_book *book, GHashTable *buses)
{
    g_autoptr(GDir) listed = g_dir_open("/proc/driver/nvidia/gpus", 0, NULL);
    for (const char *name; listed && (name = g_dir_read_name(listed));)
        g_hash_table_add(buses, g_ascii_strdown(name, -1));
    for (size_t i = 0; i < book->seen->len; i++)
        g_hash_table_add(buses, g_strdup(g_array_index(book->seen, struct seen_gpu, i).gpu.bus));
    return g_list_sort(g_hash_table_get_keys(buses), (GCompareFunc)strcmp);
}

static void write_gpu(struct conversion *conversion, int64_t id, const struct spool_gpu *gpu)
{
    g_autoptr(GString) uuid = g_string_new(NULL);
    for (size_t i = 0; i < sizeof gpu->uuid; i++)
        g_string_append_printf(uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                               gpu->uuid[i]);
    EXPORT_ROW(conversion->file, TO_GPUS, global_tid(0, 0), id, as_text(gpu->name),
               as_text(gpu->bus), as_text(uuid->str), (int64_t)gpu->memory_bytes,
               gpu->multiprocessors, gpu->major, gpu->minor);
}

void write_gpus(struct conversion *conversion)
{
    struct gpu_book *book = conversion->gpus;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GList) buses = list_buses(book, names);
    local(keys) written = {1};
    for (size_t i = 0; i < book->seen->len; i++) {
        const struct seen_gpu *seen = &g_array_index(book->seen, struct seen_gpu, i);
        int64_t id = g_list_index(buses, g_hash_table_lookup(names, seen->gpu.bus));
        uint32_t known = written.count;
        if (keys_add(&written, &id) == known)
            write_gpu(conversion, id, &seen->gpu);
        if (seen->pid)
            EXPORT_ROW(conversion->file, TO_ORDINALS, id, seen->gpu.ordinal, seen->pid);
        else
            *(int64_t *)keys_at(&book->sampled, KEY(seen->gpu.ordinal)) = id;
    }
}

void write_metric(struct conversion *conversion, const struct spool_metric *metric)
{
    struct gpu_book *book = conversion->gpus;
    const int64_t *gpu = keys_lookup(&book->sampled, KEY(metric->entry.detail));
    if (!gpu || !is_in_recording(conversion, metric->entry.time))
        return;
    int64_t type = global_tid(0, 0) | INT64_C(1) << 32 | *gpu,
            id = keys_add(&book->metrics, KEY((int64_t)metric->name));
    uint32_t known = book->series.count;
    if (keys_add(&book->series, KEY(type, id)) == known) {
        /* The export has no column for a unit, but ends a name with it. */
        const char *name = text_of_hash(conversion, metric->name);
        g_autofree char *whole = g_strconcat(name, strstr(name, ".pct") ? " [%]" : "", NULL);
        EXPORT_ROW(conversion->file, TO_METRIC_NAMES, type, id, as_text(whole));
    }
    EXPORT_ROW(conversion->file, TO_METRICS, file_time(conversion, metric->entry.time), type, id,
               as_real(metric->value));
}
