#include "cli/command.h"

static bool run_view(struct invocation *invocation G_GNUC_UNUSED, GError **error)
{
    return fail(error, ERROR_USAGE, "view is not built yet");
}

const struct command view_command = {"view", "FILE", "Not built yet", "", "", .run = run_view};
