/* Reads the layouts of GPU metric samples, and turns the samples into rows. */
#pragma once

#include "source/nsysrep/file.h"

struct rows;

/** Call metric_layouts_deinit() even if it fails. */
bool metric_layouts_init(struct metric_layouts *layouts, const struct nsysrep *file,
                         GError **error);
void metric_layouts_deinit(struct metric_layouts *layouts);

/** NULL if generic events of this type are something else. */
const struct metric_layout *metric_layouts_find(const struct metric_layouts *layouts,
                                                uint64_t type_id);

/** Whether events of the type only describe the samples of a known layout, or say when they end. */
bool metric_layouts_explain(const struct metric_layouts *layouts, uint64_t type_id);

/** Adds a row of GPU_METRICS for each metric. `sample` has at least `sample_size` bytes. */
bool metrics_add_sample(const struct metric_layouts *layouts, const struct metric_layout *layout,
                        uint64_t time_ns, struct protobuf sample, struct rows *rows,
                        GError **error);

/** Generates TARGET_INFO_GPU_METRICS. */
bool metrics_generate_names(const struct nsysrep *file, struct rows *rows, GError **error);
