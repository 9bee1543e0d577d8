#include "cli/command.h"
#include "cli/limits.h"

int main(int count G_GNUC_UNUSED, char **words)
{
    fit_process_to_limits();
    return cli_main(words, NULL);
}
