#include "reports/nsys/nvtx_holes.h"

#include "analysis/ranges/owners.h"

static void note_hole(struct run *run, bool is_there, const char *what)
{
    if (is_there)
        result_note(run->result, "as in nsys, %s; `-r nvtx_tree` counts it", what);
}

void note_attribution_holes(struct run *run, uint64_t kinds, enum select_rule rule)
{
    struct attribution_holes holes = find_attribution_holes(run->selection, kinds, rule);
    note_hole(run, holes.of_waits,
              "a range lacks the work of a thread that it waits for, such as PyTorch's backward "
              "pass");
    note_hole(run, holes.of_captures, "a range that builds a graph lacks the work of its replays");
    note_hole(run, holes.of_crossing_ranges, "a range that ends on another thread lacks its work");
}
