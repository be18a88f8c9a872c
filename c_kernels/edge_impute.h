/* The per-reading loops of edge-impute: C99, no allocation, no I/O.
 *
 * The caller owns three zeroed arrays, each with one element per series, and points an ei_network at
 * them. Series refer to each other by index, so the arrays may be copied into larger ones at any time.
 * NaN means "no value". Times and periods may be in any one unit.
 */
#ifndef EDGE_IMPUTE_H
#define EDGE_IMPUTE_H

#include <stdint.h>

#define EI_HISTORY 10 /* s in the paper: samples that the history distance looks back over */
#define EI_WINDOW 16  /* samples kept; more than s, as a neighbour may be ahead when a fill is due */
#ifndef EI_CANDIDATES
#define EI_CANDIDATES 63 /* a quantity with up to this many + 1 series gets the paper's exact method */
#endif

/* cffi: begin */
enum { EI_MEASURED, EI_SUSPECT, EI_FILLED, EI_HELD, EI_MISSING };

typedef struct {
    /* The last answer of ei_look(): many neighbours ask about the same time in a row. */
    double look_time, look_value, look_excess;
    int32_t look_measured;
    int32_t has_attributes; /* its node measured another quantity at the time of batch `checked` */
    uint64_t checked;
    int32_t due; /* place in the batch being filled, else -1 */
    int32_t quantity;
    int32_t next_peer;    /* ring of this quantity's series */
    int32_t next_sibling; /* ring of this node's series, in order of quantity */
    int32_t readings;     /* measured so far; stops counting once the interval has settled */
    double period;        /* 0 until known */
    double location[3];
    double measured_time, measured_value;
    double drift, mean_drift; /* 90th percentile and mean of |change| / time^0.75 */
    int32_t newest, length;
    double time[EI_WINDOW], value[EI_WINDOW];
    uint8_t measured[EI_WINDOW];
} ei_series;

typedef struct {
    int32_t count;
    int32_t oldest;  /* row of `term` to be replaced next */
    int32_t pending; /* the newest sample has not entered the distances yet */
    int32_t until_refresh, cursor;
    double widest; /* largest squared history distance in this list */
    int32_t id[EI_CANDIDATES];
    double distance[EI_CANDIDATES]; /* squared; negative where no history is shared */
    double sum[EI_CANDIDATES], shared[EI_CANDIDATES]; /* of the terms in which both had a value */
    double term[EI_HISTORY][EI_CANDIDATES]; /* squared differences; negative where there was none */
} ei_candidates;

/* Scratch for one series of the batch being filled. */
typedef struct {
    double doubt;    /* 1 - p(i|A), kept this way round because p rounds to 1 */
    double scale[3]; /* 1 / largest squared distance, by kind; negative until worked out */
    double total, weight, least, most; /* of the neighbours' values so far */
    int32_t heap, rank;
    int32_t count;
    int32_t neighbour[EI_CANDIDATES];
    double similarity[EI_CANDIDATES];
} ei_work;

typedef struct {
    ei_series *series;
    ei_candidates *candidates; /* NULL: every fill is the last value */
    ei_work *work;
    uint64_t batch; /* batches filled so far */
} ei_network;

typedef struct {
    double value, low, high;
} ei_estimate;

/* Makes the unused index `id` a series of `quantity`; `peer` is any other series of it, or -1. */
void ei_enrol(ei_network *net, int32_t id, int32_t quantity, int32_t peer);

/* Starts an enrolled series, empty. `sibling` is any other started series of the same node, or -1;
 * `location` is three coordinates, NaN if unknown. */
void ei_start(ei_network *net, int32_t id, int32_t sibling, const double *location);

/* Empties a series. It stays enrolled, so its index can be started again for the same quantity, or
 * enrolled anew once every series of that quantity is retired. */
void ei_retire(ei_network *net, int32_t id);

/* Takes a finite measured value. It displaces fills made for its time or later; one that is older
 * than the last measured value is of no use to a live method and is ignored. */
void ei_observe(ei_network *net, int32_t id, double time, double value);

/* Fills `count` distinct series, each observed at least once, at one time. Ties go to the first. */
void ei_fill(ei_network *net, const int32_t *ids, int32_t count, double time, ei_estimate *out);

/* How far a series moves in `elapsed`, nine times out of ten. */
double ei_margin(const ei_network *net, int32_t id, double elapsed);

/* The same events on a grid: series 0..width-1, of period 1, from epoch `first`. A series is filled for
 * `longest` epochs after a reading. `rows` and the four outputs are epochs x width; `ids` and
 * `estimates` are scratch of `width` elements. */
void ei_run(ei_network *net, int32_t width, double first, int32_t epochs, double longest,
            const double *rows, double *value, uint8_t *flag, double *low, double *high,
            int32_t *ids, ei_estimate *estimates);
/* cffi: end */

#endif
