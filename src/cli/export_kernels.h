/* What `export --to html` writes for Nsight Compute's files: the viewer's kernel page. */
#pragma once

#include "cli/command.h"

/** Makes the job resident. */
bool write_kernel_page(const struct invocation *invocation, struct job *job, FILE *file,
                       GError **error);
