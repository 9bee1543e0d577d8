#include "cli/command.h"

static bool run_pm(struct invocation *invocation G_GNUC_UNUSED, GError **error)
{
    return fail(error, ERROR_USAGE, "pm is not built yet");
}

const struct command pm_command = {"pm", "FILE", "Not built yet", "", "", .run = run_pm};
