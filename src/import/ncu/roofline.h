/* A result's roofline charts to the launch's points. */
#pragma once

#include "import/ncu/launch.h"

void import_roofline(struct launch_import *import);
