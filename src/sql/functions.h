#pragma once

#include "select/selection.h"

#include <sqlite3.h>

/** Adds pid(), tid() and active(). */
void sql_add_functions(sqlite3 *database, struct selection *selection);
