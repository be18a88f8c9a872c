/* Gives a series the neighbours that a host has learned for it, and their covariance. */
#include <string.h>

#include "internal.h"

#define UNTIL_CHOICE 256 /* readings; by then its own history can tell */
#define RESCALED 1e4     /* at the most, as in priming.py */
#define LARGEST 1e20     /* as in the parameter file */

/* Writes the places, in the row's stored list, of its neighbours that are there: in the kernel's order. */
static int32_t present_neighbours(const ei_lesson *lesson, int32_t row, int32_t *places) {
    const float *listed = lesson->neighbours + row * EI_NEIGHBOURS;
    int32_t count = 0;
    for (int32_t place = 0; place < (int32_t)lesson->counts[row]; place++) {
        const int32_t id = lesson->series[(int32_t)listed[place]];
        if (id < 0 || id == lesson->series[row]) continue;
        int32_t at = count++;
        for (; at && lesson->series[(int32_t)listed[places[at - 1]]] > id; at--) places[at] = places[at - 1];
        places[at] = place;
    }
    return count;
}

void ei_link(ei_network *net, int32_t row) {
    const ei_lesson *lesson = net->lesson;
    if (lesson->series[row] < 0) return;
    ei_model *m = &net->models[lesson->series[row]];
    int32_t places[EI_NEIGHBOURS + 1] = {-1}; /* a covariance has the series itself first */
    double factor[EI_NEIGHBOURS + 1];         /* from the stored units to those of the running series */
    m->count = present_neighbours(lesson, row, places + 1);
    m->until_choice = UNTIL_CHOICE;
    m->chosen = INFINITY; /* or it would choose anew, on no history, along with the first stranger */

    ei_covariance *now = m->covariance;
    const float *stored = lesson->covariances + (size_t)row * EI_PAIRS * EI_SCALES;
    memset(now->of, 0, sizeof now->of);
    for (int32_t a = 0; a <= m->count; a++) {
        const int32_t at = row * EI_NEIGHBOURS + places[a], other = a ? (int32_t)lesson->neighbours[at] : row;
        const double ratio = lesson->units[other] / net->models[lesson->series[other]].unit;
        factor[a] = ei_max(1 / RESCALED, ei_min(ratio, RESCALED));
        if (a) {
            m->neighbour[a - 1] = lesson->series[other];
            m->affinity[a - 1] = lesson->affinities[at];
        }
        for (int32_t b = 0; b <= a; b++) {
            const int32_t p = places[a] + 1, q = places[b] + 1, pair = p > q ? EI_PAIR(p, q) : EI_PAIR(q, p);
            EI_EACH_SCALE {
                const double scaled = stored[pair * EI_SCALES + k] * (factor[a] * factor[b]);
                now->of[EI_PAIR(a, b)][k] = (float)ei_max(-LARGEST, ei_min(scaled, LARGEST));
            }
        }
    }
    now->age = 0;
    for (int v = 1; v < EI_VINTAGES; v++) now[v] = *now;
}
