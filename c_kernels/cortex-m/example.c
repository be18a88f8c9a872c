/* Three thermometers, of which the second loses every fifth reading. docs/nodes.md says how to build it.
 *
 * In an Arduino sketch, keep setup() and loop(), and drop main(). In Zephyr, keep all three.
 */
#include <math.h>
#include <stdio.h>

#include "edge_impute.h"

#define SERIES 3
#define PERIOD_S 60
#define LONGEST 60 /* epochs for which a silent series is filled */

/* Node, quantity, and rules: what stands in for a lost reading, what kind it is, and its physical range. */
static const ei_column columns[SERIES] = {
    {1, 0, {EI_ESTIMATE, EI_TEMPERATURE, -55, 125}},
    {2, 0, {EI_ESTIMATE, EI_TEMPERATURE, -55, 125}},
    {3, 0, {EI_ESTIMATE, EI_TEMPERATURE, -55, 125}},
};

/* All of the kernel's memory. It must start as zeros, as static memory does. */
static ei_series series[SERIES];
static ei_model models[SERIES];
static ei_pool pool;
static ei_network net;

static uint32_t epoch;

/* Put your radio here: a node's reading in this period, or NAN if none came. */
static double reading_of(int node) {
    return node == 1 && epoch % 5 == 4 ? NAN : 20 + node + 2 * sin(epoch * sqrt(epoch) / 100);
}

void setup(void) {
    net.series = series;
    net.models = models;
    net.pool = &pool;
    ei_begin(&net, columns, SERIES, PERIOD_S);
}

/* Call it once a period. */
void loop(void) {
    double row[SERIES];
    ei_estimate out[SERIES];
    int32_t scratch[2 * SERIES];
    for (int n = 0; n < SERIES; n++) row[n] = reading_of(n);
    ei_step(&net, SERIES, epoch, LONGEST, row, out, scratch);
    for (int n = 0; n < SERIES; n++)
        if (out[n].flag == EI_FILLED)
            printf("epoch %lu, node %d: filled %.3f (%.3f to %.3f)\n", (unsigned long)epoch,
                   (int)columns[n].node, out[n].value, out[n].low, out[n].high);
    epoch++;
}

int main(void) {
    setup();
    while (epoch < 300) loop();
    return 0;
}
