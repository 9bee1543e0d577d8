/* Fits the process to the limits that `ulimit` sets. The library leaves its host's alone. */
#pragma once

/** Call it before the first thread starts. */
void fit_process_to_limits(void);

/** For a program that nspan starts, between fork and exec. */
void restore_process_limits(void);
