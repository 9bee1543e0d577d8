#include "engine/resident.h"

#include "engine/plan.h"

struct selection *resident_select(const struct job_file *file, struct needs needs, GError **error)
{
    plan_apply_flags(&needs, needs.selector, file->trace);
    return plan_select(file->trace, needs.selector, &needs, error);
}
