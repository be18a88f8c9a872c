/* The events of a regular grid, one epoch after another. */

#include "internal.h"

int32_t ei_run(ei_network *net, int32_t width, double period, double first, int32_t epochs, double longest,
               const double *rows, double *value, uint8_t *flag, double *low, double *high, int32_t *ids,
               ei_estimate *estimates) {
    int32_t epoch = 0;
    for (; epoch < epochs && !net->wanting; epoch++) {
        const double time = (first + epoch) * period;
        const size_t row = (size_t)epoch * (size_t)width;
        int32_t due = 0;
        for (int32_t id = 0; id < width; id++) {
            ei_series *s = &net->series[id];
            const size_t cell = row + (size_t)id;
            const int32_t verdict = isfinite(rows[cell]) ? ei_observe(net, id, time, rows[cell]) : EI_MISSING;
            flag[cell] = (uint8_t)verdict;
            value[cell] = low[cell] = high[cell] = verdict == EI_MISSING ? (double)NAN : rows[cell];
            if (verdict != EI_MISSING) s->heard = first + epoch;
            if (verdict == EI_MISSING && s->readings && first + epoch - s->heard <= longest)
                ids[due++] = id;
            else if (verdict != EI_MEASURED)
                ei_skip(net, id, time);
        }
        ei_fill(net, ids, due, time, estimates);
        for (int32_t place = 0; place < due; place++) {
            const size_t cell = row + (size_t)ids[place];
            value[cell] = estimates[place].value;
            low[cell] = estimates[place].low;
            high[cell] = estimates[place].high;
            flag[cell] = (uint8_t)estimates[place].flag;
        }
    }
    return epoch;
}
