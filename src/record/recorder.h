/* Runs a program, and writes what it did as an export. */
#pragma once

#include "base/guard.h"
#include "record/outcome.h"

struct recorder;

/** Makes the program's process, which then waits. Signals are held from here on. NULL on error. */
struct recorder *recorder_create(const struct record_request *request, GError **error);

/** Waits for a program that was started, and removes the spool. */
void recorder_destroy(struct recorder *recorder);
DEFINE_GUARD(recorder, recorder_destroy)

const struct outcome *recorder_outcome(const struct recorder *recorder);

/** Starts the program, and returns when the recording is over. The program may still be running. */
bool recorder_run(struct recorder *recorder, GError **error);

bool recorder_is_running(const struct recorder *recorder);

/** Writes the database into the empty file `path`, which errors call `name`. */
bool recorder_write(struct recorder *recorder, const char *path, const char *name, GError **error);

/** Waits for the program's end, and returns its status as a shell gives it; 0 if it never ran. */
int recorder_wait(struct recorder *recorder);
