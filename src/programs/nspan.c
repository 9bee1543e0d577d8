#include "cli/command.h"

int main(int count G_GNUC_UNUSED, char **words)
{
    return cli_main(words, NULL);
}
