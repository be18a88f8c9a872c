/* What the kernel's files share and callers don't need. */
#ifndef EDGE_IMPUTE_INTERNAL_H
#define EDGE_IMPUTE_INTERNAL_H

#include <math.h>

#include "edge_impute.h"

/* Differences this small are rounding. Treating them as ties keeps the order of fills, which the
 * values depend on, the same on every processor and in the NumPy twin. */
#define EI_ROUNDING 1e-9

/* window.c */
void ei_push(ei_series *s, double time, double value, int measured);
void ei_search(ei_series *s, double time);

/* candidates.c */
void ei_introduce(ei_network *net, int32_t id);
void ei_close_sample(ei_network *net, int32_t id, double next_time);

/* similarity.c */
void ei_find_neighbours(ei_network *net, int32_t id, double time);

/* ni.c */
void ei_fill_ni(ei_network *net, const int32_t *ids, int32_t count, double time, ei_estimate *out);

/* events.c */
void ei_skip(ei_network *net, int32_t id, double time);

static inline double ei_max(double a, double b) { return a > b ? a : b; }
static inline double ei_min(double a, double b) { return a < b ? a : b; }

/* Index in the window of the sample `age` before the newest. */
static inline int32_t ei_aged(const ei_series *s, int32_t age) {
    return (int32_t)((uint32_t)(s->newest + EI_WINDOW - age) % EI_WINDOW);
}

/* The value of `s` at `time`: its nearest sample, if that is within half of its own period or within
 * the asker's `reach`. So a slow series can help a fast one and the reverse. */
static inline double ei_look(ei_series *s, double time, double reach) {
    if (s->look_time != time) ei_search(s, time);
    return s->look_excess <= reach ? s->look_value : (double)NAN;
}

/* The last value, be it measured or filled. */
static inline double ei_last(const ei_series *s) {
    return isnan(s->value[s->newest]) ? s->measured_value : s->value[s->newest];
}

/* The paper's distance is sqrt(sum) / terms; it is compared squared. Negative: infinitely far. */
static inline double ei_squared_distance(double sum, double terms) {
    return terms > 0 ? sum / (terms * terms) : -1;
}

/* A squared difference, or -1 if either value is absent or a sum of such terms could overflow. */
static inline double ei_term(double a, double b) {
    const double squared = (a - b) * (a - b);
    return squared < 1e300 ? squared : -1;
}

#endif
