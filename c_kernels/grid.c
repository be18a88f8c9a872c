/* The events of a regular grid, one epoch after another. */
#include <stddef.h>

#include "internal.h"

void ei_run(ei_network *net, int32_t width, double first, int32_t epochs, double longest,
            const double *rows, double *value, uint8_t *flag, double *low, double *high,
            int32_t *ids, ei_estimate *estimates) {
    for (int32_t epoch = 0; epoch < epochs; epoch++) {
        const double time = first + epoch;
        const size_t row = (size_t)epoch * (size_t)width;
        int32_t due = 0;
        for (int32_t id = 0; id < width; id++) {
            const ei_series *s = &net->series[id];
            const size_t cell = row + (size_t)id;
            if (isfinite(rows[cell])) {
                ei_observe(net, id, time, rows[cell]);
                value[cell] = low[cell] = high[cell] = rows[cell];
                flag[cell] = EI_MEASURED;
            } else if (s->readings && time - s->measured_time <= longest) {
                ids[due++] = id;
            } else {
                ei_skip(net, id, time);
                value[cell] = low[cell] = high[cell] = NAN;
                flag[cell] = EI_MISSING;
            }
        }
        ei_fill(net, ids, due, time, estimates);
        for (int32_t place = 0; place < due; place++) {
            const size_t cell = row + (size_t)ids[place];
            value[cell] = estimates[place].value;
            low[cell] = estimates[place].low;
            high[cell] = estimates[place].high;
            flag[cell] = EI_FILLED;
        }
    }
}
