/* One method as one unit, from which -fwhole-program drops all that only Python calls. */
#include "../edge_impute.h"

#define PUBLIC(name) __attribute__((externally_visible)) __typeof__(name) name
PUBLIC(ei_begin);
PUBLIC(ei_step);
PUBLIC(ei_observe);
PUBLIC(ei_fill);

#include "../board.c"
#include "../events.c"
#include "../screen.c"
#include "../stand_in.c"

#if EI_ONLY_NI
#include "../candidates.c"
#include "../ni.c"
#include "../similarity.c"
#include "../window.c"
#else
#include "../blend.c"
#include "../kriging.c"
#include "../model.c"
#include "../neighbours.c"
#include "../regression.c"
#include "../trace.c"
#endif
