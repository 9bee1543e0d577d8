/* Hardware decompressions are copies, which --kind can also pick out by a name of their own. */
#pragma once

#define DECOMPRESSION_NAME "[CUDA decompression]"
#define DECOMPRESSION_KIND "cupti_activity_kind_mem_decompress"
