/* Which of a capture's machines keeps its processes' own numbers. */
#pragma once

#include "import/nsys/importer.h"

/** Sets `home_machine`. Does nothing the second time. Damage is left to whoever needs the table. */
void find_home_machine(struct importer *importer);
