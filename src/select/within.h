/* A part of a selection that only an analysis can find, such as an iteration. */
#pragma once

#include "select/selection.h"

/** The part within `time`, which may be empty. */
struct selection *selection_part(struct selection *wider, struct interval time);

/** The same, for selection_around(). It takes `wider` over. */
struct selection *selection_within(struct selection *wider, struct interval time);

/** The selection that it is a part of, or else itself. */
struct selection *selection_around(struct selection *selection);
