/* What a launch's sections show and its rules say, and its metrics' several values. */
#pragma once

#include "import/ncu/launch.h"

void import_sections(struct launch_import *import);
