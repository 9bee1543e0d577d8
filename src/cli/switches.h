/* Any switch may be followed by true or false, as in nsys, and the last mention wins. */
#pragma once

#include "cli/command.h"

/** `words`, of which the first is no flag, without the switches that end up off, or NULL with a
 * usage error. */
GStrv settle_switches(const struct command *command, char **words, GError **error);

/** Whether a FLAG_BOOLEAN was given as false, which is more than leaving it out. */
bool flag_is_false(const struct invocation *invocation, const char *name);
