#include "report/pm.h"

#include "report/families.h"

bool summarise_profile(struct run *run G_GNUC_UNUSED, GError **error)
{
    return fail(error, ERROR_INPUT, "Nsight Compute reports are not read yet");
}

const struct report pm_reports[] = {{0}};
