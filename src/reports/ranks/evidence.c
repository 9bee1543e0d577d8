#include "reports/ranks/evidence.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "base/units.h"
#include "reports/ranks/who.h"

#define NUMBER(name)    \
    {                   \
        name, COLUMN_ID \
    }
#define OWNER NUMBER("rank"), NUMBER("pid"), NUMBER("gpu")
#define GRID_BITS (BIT(ATTR_GRID_X) | BIT(ATTR_GRID_Y) | BIT(ATTR_GRID_Z))

enum { MAX_OVERVIEW_PARTS = 1000000 };

/* All tables begin with the file's rank, the process and the GPU. */
enum { FILE_RANK, PID, GPU, OWNER_COLUMNS };
enum { RANK = OWNER_COLUMNS, MPI_RANK, WALL, HOST, HOME, OWN_CLOCK, WORKS, DOUBT, MEMBER_COLUMNS };
enum { NAME = OWNER_COLUMNS, BLOCKS, COUNT, TOTAL, KERNEL_COLUMNS };
enum { ROLE = NAME + 1, CHANNEL, START, END, PEER, OTHER_PEER, TAG, UNSEEN, SPENT };
enum { PART_COLUMNS = SPENT + USES };

enum { MEMBERS, PARTS, KERNELS, EXCESS, TABLES };

static const struct table_spec tables[TABLES] = {
    {"evidence_members", NULL, NULL,
     (const struct column[]){OWNER,
                             NUMBER("shown_rank"),
                             NUMBER("mpi_rank"),
                             NUMBER("wall"),
                             {"host", COLUMN_TEXT},
                             NUMBER("home_gpu"),
                             NUMBER("has_own_clock"),
                             NUMBER("has_gpu_work"),
                             {"doubt", COLUMN_TEXT},
                             {0}}},
    {"evidence_parts", NULL, NULL,
     (const struct column[]){OWNER,
                             {"name", COLUMN_TEXT},
                             NUMBER("role"),
                             NUMBER("channel"),
                             NUMBER("start"),
                             NUMBER("end"),
                             NUMBER("peer"),
                             NUMBER("other_peer"),
                             NUMBER("tag"),
                             NUMBER("hidden"),
                             NUMBER("kernels"),
                             NUMBER("copies"),
                             NUMBER("communication"),
                             NUMBER("idle"),
                             {0}}},
    {"evidence_kernels", NULL, NULL,
     (const struct column[]){
         OWNER, {"name", COLUMN_TEXT}, NUMBER("blocks"), NUMBER("count"), NUMBER("total"), {0}}},
    {"evidence_excess", NULL, NULL, (const struct column[]){NUMBER("rank"), {0}}},
};

void need_evidence(struct needs *needs, enum evidence_use use)
{
    need_sightings(needs, use != FOR_OVERVIEW);
    need_mpi_rank(needs);
    if (use == FOR_ALIGNING)
        return;
    need_health(needs);
    need_selected(needs, GPU_KIND_BITS, SELECT_TIME, 0);
    if (use == FOR_STRAGGLERS) {
        need_spans(needs, BIT(KIND_KERNEL), GRID_BITS);
        needs->aspects |= ASPECT_PID | ASPECT_GPU | ASPECT_NAME;
    }
}

/** By use: the time in the window that goes to it or to one before it. Indexed. */
struct diary {
    struct intervals sets[USE_NONE];
    struct interval talking; /* from its first operation to its last */
};

/** Returns the process's GPU if it has just one, and otherwise the member's own. */
static int64_t fill_diary(struct run *run, const struct sighting *member, struct diary *diary)
{
    const GArray *uses = gpu_uses(run->selection, SELECT_TIME, true);
    local(intervals) kernels = {0};
    local(intervals) working = {0};
    local(intervals) engaged = {0};
    find_mpi_time(run->trace, member->pid, &engaged);
    size_t gpus = 0;
    int64_t home = member->gpu;
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        if (use->pid != member->pid || (member->gpu != NO_VALUE && use->gpu != member->gpu))
            continue;
        home = gpus++ ? NO_VALUE : use->gpu;
        intervals_include(&kernels, &use->compute);
        intervals_include(&working, &use->copies);
        intervals_include(&engaged, &use->any);
    }
    intervals_include(&working, &kernels);
    const struct intervals *sets[] = {&kernels, &working, &engaged};
    for (size_t i = 0; i < USE_NONE; i++) {
        diary->sets[i] = intervals_intersection(sets[i], selection_window(run->selection));
        intervals_index(&diary->sets[i]);
    }
    return home;
}

static void add_member(struct run *run, struct table *table, enum evidence_use use,
                       const struct sighting *member, struct diary *diary)
{
    int64_t home = member->gpu, mpi_rank = find_mpi_rank(run->trace, member->pid);
    bool has_own_clock = false;
    const char *doubt = NULL;
    if (use != FOR_ALIGNING) {
        home = fill_diary(run, member, diary);
        const struct keys *offsets = &health_of(run->selection)->offsets;
        bool is_offset = keys_find(offsets, KEY(member->pid, home)) != NO_KEY;
        local(intervals) unknown = unknown_time(run->selection, member->pid, home);
        has_own_clock = is_offset && member->gpu != NO_VALUE;
        doubt = intervals_covered(&unknown, diary->talking) > interval_length(diary->talking) / 100
                    ? "some of its GPU work is missing"
                : is_offset ? "its GPU's clock is offset"
                            : NULL;
    }
    TABLE_ADD(table, integer_cell(run->result->rank), integer_cell(member->pid),
              integer_cell(member->gpu), integer_cell(rank_of(run, member->pid)),
              integer_cell(mpi_rank == NO_VALUE ? run->result->rank : mpi_rank),
              integer_cell(wall_clock_of(run->trace)),
              text_cell(trace_text(run->trace, trace_session(run->trace)->host)),
              integer_cell(home), integer_cell(has_own_clock),
              integer_cell(diary->sets[USE_COPIES].count > 0), text_cell(doubt));
}

static void add_part(struct run *run, struct table *table, const struct sighting *part,
                     const struct diary *diary)
{
    struct cell cells[PART_COLUMNS] = {
        integer_cell(run->result->rank), integer_cell(part->pid),      integer_cell(part->gpu),
        text_cell(part->name),           integer_cell(part->role),     integer_cell(part->channel),
        integer_cell(part->time.start),  integer_cell(part->time.end), integer_cell(part->peers[0]),
        integer_cell(part->peers[1]),    integer_cell(part->tag)};
    /* All participants end together, so the end decides alike for each. */
    if (diary && selection_has_moment(run->selection, part->time.end - 1)) {
        const struct intervals *window = selection_window(run->selection);
        struct interval so_far = {intervals_hull(window).start, part->time.end};
        cells[UNSEEN] =
            integer_cell(interval_length(part->time) - intervals_covered(window, part->time) +
                         intervals_covered(&diary->sets[USE_COPIES], part->time));
        for (int64_t use = 0, before = 0; use < USES; use++) {
            int64_t total = intervals_covered(use == USE_NONE ? window : &diary->sets[use], so_far);
            cells[SPENT + use] = integer_cell(total - before);
            before = total;
        }
    }
    table_add(table, cells);
}

static void add_kernels(struct run *run, const struct keys *diaries)
{
    const struct selected *selected = select_spans(run->selection, KIND_KERNEL, SELECT_TIME);
    const struct spans *kernels = selected->spans;
    g_autofree bool *communicates = find_communication_kernels(run->trace, kernels);
    local(keys) totals = {4, sizeof(struct kernel_total)};
    for (size_t row = 0; row < selected->count; row++) {
        const struct track *track = span_track(run->trace, kernels, row);
        const struct diary *diary = keys_lookup(diaries, KEY(track->pid, track->gpu))
                                        ?: keys_lookup(diaries, KEY(track->pid, NO_VALUE));
        struct interval time = span_interval(kernels, row);
        if (!diary || communicates[kernels->name[row]] || !selected_has(selected, row) ||
            !interval_touches(time, diary->talking))
            continue;
        uint64_t blocks = 1;
        for (int axis = ATTR_GRID_X; axis <= ATTR_GRID_Z; axis++)
            blocks *= MAX(kernels->attribute[axis][row], 1);
        struct kernel_total *total =
            keys_at(&totals, KEY(track->pid, track->gpu, kernels->name[row], (int64_t)blocks));
        total->count++;
        total->time = add_saturating(total->time, interval_length(time));
    }
    struct table *table = result_add_table(run->result, &tables[KERNELS]);
    for (uint32_t i = 0; i < totals.count; i++) {
        const int64_t *key = keys_key(&totals, i);
        const struct kernel_total *total = keys_value(&totals, i);
        TABLE_ADD(table, integer_cell(run->result->rank), integer_cell(key[0]),
                  integer_cell(key[1]), text_cell(trace_text(run->trace, key[2])),
                  integer_cell(key[3]), integer_cell(total->count), integer_cell(total->time));
    }
}

static bool is_wanted(struct selection *selection, enum evidence_use use,
                      const struct sighting *part)
{
    if (part->role == ROLE_LOOSE)
        return false;
    if (use == FOR_OVERVIEW)
        return interval_length(
            interval_clip(part->time, intervals_hull(selection_window(selection))));
    return use == FOR_ALIGNING ||
           (selection_has_thread(selection, part->pid, NO_VALUE) &&
            selection_has_gpu(selection, part->gpu) && selection_has_name(selection, part->name));
}

/** Spares a capture of one GPU the pass over its kernels. */
static bool may_communicate(struct run *run)
{
    const GArray *uses = gpu_uses(run->selection, SELECT_TIME, true);
    bool has_some = trace_spans(run->trace, KIND_MPI)->count;
    for (size_t i = 0; i < uses->len; i++)
        has_some |= g_array_index(uses, struct gpu_use, i).communication.count > 0;
    return has_some;
}

bool add_evidence(struct run *run, enum evidence_use use)
{
    if (use == FOR_OVERVIEW && !may_communicate(run))
        return false;
    g_autoptr(GArray) found = find_sightings(run->trace);
    struct sighting *all = (struct sighting *)found->data;
    size_t count = 0, exchanges = 0;
    local(keys) diaries = {2, sizeof(struct diary)};
    for (size_t i = 0; i < found->len; i++) {
        exchanges += all[i].role != ROLE_LOOSE;
        if (!is_wanted(run->selection, use, &all[i]))
            continue;
        struct diary *diary = keys_at(&diaries, KEY(all[i].pid, all[i].gpu));
        if (all[i].role != ROLE_WORLD)
            diary->talking = interval_length(diary->talking)
                                 ? interval_widen(diary->talking, all[i].time)
                                 : all[i].time;
        all[count++] = all[i];
    }
    if (!exchanges)
        return false;
    struct table *members = result_add_table(run->result, &tables[MEMBERS]),
                 *parts = result_add_table(run->result, &tables[PARTS]);
    for (uint32_t i = 0; i < diaries.count; i++)
        add_member(run, members, use,
                   &(struct sighting){keys_key(&diaries, i)[0], keys_key(&diaries, i)[1]},
                   keys_value(&diaries, i));
    for (size_t i = 0; i < count && (use != FOR_OVERVIEW || i <= MAX_OVERVIEW_PARTS); i++)
        add_part(run, parts, &all[i],
                 use == FOR_ALIGNING ? NULL : keys_lookup(&diaries, KEY(all[i].pid, all[i].gpu)));
    if (use == FOR_STRAGGLERS)
        add_kernels(run, &diaries);
    for (uint32_t i = 0; i < diaries.count * USE_NONE; i++)
        intervals_deinit(&((struct diary *)keys_value(&diaries, i / USE_NONE))->sets[i % USE_NONE]);
    return true;
}

static int64_t number_in(struct cell cell)
{
    return cell.type == CELL_INTEGER ? cell.integer : NO_VALUE;
}

#define OWNER_KEY(cells) \
    KEY(number_in((cells)[FILE_RANK]), number_in((cells)[PID]), number_in((cells)[GPU]))

static void read_member(struct inquiry *inquiry, const struct cell *cells, struct keys *clocks)
{
    struct roster *roster = inquiry->roster;
    int64_t file = number_in(cells[FILE_RANK]), pid = number_in(cells[PID]);
    uint32_t *clock = keys_at(clocks, &file);
    if (!*clock)
        *clock = 1 + roster_add_clock(roster, number_in(cells[WALL]), cells[HOST].text);
    struct member member = {file,
                            pid,
                            number_in(cells[GPU]),
                            number_in(cells[RANK]),
                            number_in(cells[MPI_RANK]),
                            cells[OWN_CLOCK].integer ? roster_add_clock(roster, NO_VALUE, "")
                                                     : *clock - 1};
    roster_add_member(roster, member);
    uint32_t number = keys_add(&inquiry->parties, KEY(file, pid, number_in(cells[HOME])));
    struct party *party = inquiry_party(inquiry, number);
    *party = (struct party){file,
                            pid,
                            number_in(cells[HOME]),
                            member.rank,
                            cells[WORKS].integer,
                            cells[DOUBT].type == CELL_TEXT ? cells[DOUBT].text : party->doubt};
    g_array_append_val(inquiry->party_of, number);
}

static void read_part(struct inquiry *inquiry, const struct cell *cells)
{
    struct sighting part = {.channel = number_in(cells[CHANNEL]),
                            cells[NAME].text,
                            cells[ROLE].integer,
                            {cells[START].integer, cells[END].integer},
                            {number_in(cells[PEER]), number_in(cells[OTHER_PEER])},
                            number_in(cells[TAG])};
    roster_add_part(inquiry->roster, keys_find(&inquiry->roster->members, OWNER_KEY(cells)), &part);
    struct circumstances known = {cells[UNSEEN].type == CELL_INTEGER, number_in(cells[UNSEEN])};
    for (size_t use = 0; use < USES; use++)
        known.spent[use] = number_in(cells[SPENT + use]);
    g_array_append_val(inquiry->circumstances, known);
}

static void read_kernel(struct inquiry *inquiry, const struct cell *cells)
{
    uint32_t party = keys_find(&inquiry->parties, OWNER_KEY(cells));
    if (party != NO_KEY)
        *(struct kernel_total *)keys_at(
            &inquiry->kernels, KEY(party, strings_add(inquiry->roster->names, cells[NAME].text),
                                   number_in(cells[BLOCKS]))) =
            (struct kernel_total){cells[COUNT].integer, cells[TOTAL].integer};
}

struct inquiry *read_evidence(const struct result *result, int64_t first, bool by_starts)
{
    const struct table *members = result_table(result, tables[MEMBERS].name),
                       *parts = result_table(result, tables[PARTS].name),
                       *kernels = result_table(result, tables[KERNELS].name);
    if (!members || !parts)
        return NULL;
    struct inquiry *inquiry = inquiry_create();
    struct cell cells[PART_COLUMNS];
    local(keys) clocks = {1, sizeof(uint32_t)}; /* a file to 1 + its clock */
    for (int is_rest = 0; is_rest < 2; is_rest++)
        for (size_t row = 0; row < members->row_count; row++)
            if ((number_in(table_read_row(members, row, cells)[FILE_RANK]) != first) == is_rest)
                read_member(inquiry, cells, &clocks);
    for (size_t row = 0; row < parts->row_count; row++)
        read_part(inquiry, table_read_row(parts, row, cells));
    for (size_t row = 0; kernels && row < kernels->row_count; row++)
        read_kernel(inquiry, table_read_row(kernels, row, cells));
    roster_index(inquiry->roster);
    link_clocks(inquiry->roster);
    match_parts(inquiry->roster, by_starts);
    return inquiry;
}

static void drop_table(struct result *result, size_t which)
{
    struct table *table = result_table(result, tables[which].name);
    if (table)
        g_ptr_array_remove(result->tables, table);
}

void limit_evidence(struct result *result)
{
    const struct table *parts = result_table(result, tables[PARTS].name);
    if (parts && parts->row_count > MAX_OVERVIEW_PARTS &&
        !result_table(result, tables[EXCESS].name))
        result_add_table(result, &tables[EXCESS]);
    if (result_table(result, tables[EXCESS].name))
        drop_table(result, PARTS);
}

struct inquiry *take_evidence(struct result *result)
{
    limit_evidence(result);
    if (result_table(result, tables[EXCESS].name))
        result_note(result,
                    "with over %s collectives and messages, waiting for other ranks is not set "
                    "apart here; narrow the window, or see `nspan stats -r stragglers`",
                    readable_count(MAX_OVERVIEW_PARTS).text);
    struct inquiry *inquiry = read_evidence(result, NO_VALUE, false);
    for (size_t i = 0; i < TABLES; i++)
        drop_table(result, i);
    if (inquiry)
        judge_lateness(inquiry);
    return inquiry;
}
