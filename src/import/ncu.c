#include "import/ncu.h"

bool ncu_import(struct trace *trace G_GNUC_UNUSED, struct input *input, GError **error)
{
    input_close(input);
    return fail(error, ERROR_INPUT, "Nsight Compute reports are not read yet");
}
