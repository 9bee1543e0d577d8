/* Stands for the extension module of a Python package. */
#include <nvtx3/nvToolsExt.h>

__attribute__((visibility("default"))) void annotate(const char *name);

void annotate(const char *name)
{
    nvtxRangePushA(name);
    nvtxRangePop();
}
