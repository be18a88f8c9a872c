/* Eight predictors of the change since the last reading, blended by their recent errors; and the interval.
 *
 * All of it is learned from readings that do arrive, by pretending that those before them were lost.
 */
#include "internal.h"

#define BORROWED 80   /* examples' worth of the pool's errors that a series adds to its own */
#define PRESUMPTION 3 /* examples' worth of evidence that nothing beats the last value */
#define CALIBRATED 8  /* examples before a class of gap gives its own interval */

static const int32_t GAP_LIMITS[EI_GAPS + 1] = {0, 1, 3, 8, 20, 48, 128};

static int32_t gap_class(int32_t gap) {
    int32_t class = 0;
    for (int limit = 1; limit < EI_GAPS; limit++) class += gap > GAP_LIMITS[limit];
    return class;
}

/* `discord` is how far the predictors lie from the result, on average. */
static float blend(const ei_fit *own, const ei_fit *pooled, ei_evidence *e, float *discord) {
    float *predicted = e->predicted, loss[EI_PREDICTORS], weight[EI_PREDICTORS], cost[EI_PREDICTORS] = {0};
    predicted[EI_POOLED_FIT] = ei_predict(pooled, e->feature);
    predicted[EI_OWN_FIT] = own->examples > 0 ? ei_predict(own, e->feature) : predicted[EI_POOLED_FIT];

    const float mine = own->examples / (own->loss[EI_LAST] + 1e-9f);
    const float ours = ei_minf(pooled->examples, BORROWED) / (pooled->loss[EI_LAST] + 1e-9f);
    for (int p = 0; p < EI_PREDICTORS; p++)
        loss[p] = mine * (own->loss[p] + 1e-9f) + ours * (pooled->loss[p] + 1e-9f) + PRESUMPTION;
    loss[EI_LAST] = (loss[EI_LAST] - PRESUMPTION + 0.01f) / 1.05f; /* it wins what is nearly a tie */
    float least = loss[0], total = 0, mean = 0;
    for (int p = 1; p < EI_PREDICTORS; p++) least = ei_minf(least, loss[p]);
    for (int p = 0; p < EI_PREDICTORS; p++) { /* 10% more error halves a weight */
        const float ratio = ei_maxf(least / loss[p], 1e-3f), fourth = (ratio * ratio) * (ratio * ratio);
        weight[p] = fourth * fourth;
    }
    for (int p = 0; p < EI_PREDICTORS; p++) total += weight[p];

    /* Start from the weighted median, and let no predictor pull further than a typical error. */
    for (int p = 0; p < EI_PREDICTORS; p++)
        for (int q = 0; q < EI_PREDICTORS; q++) cost[q] += weight[p] * fabsf(predicted[p] - predicted[q]);
    int middle = 0;
    for (int p = 1; p < EI_PREDICTORS; p++) middle = cost[p] < cost[middle] ? p : middle;
    for (int p = 0; p < EI_PREDICTORS; p++)
        mean += weight[p] * ei_clip(predicted[p] - predicted[middle], own->loss[middle]);
    *discord = cost[middle] / total;
    return predicted[middle] + mean / total;
}

/* The share of the blend's change that is used. A lead is capped, so a sensor that has been moved loses
 * it within a few readings, long before the weights have followed. */
static float trust(const ei_model *m) { return ei_maxf(0, ei_minf(1, 1.6f + 60 * m->lead)); }

/* Errors grow within a class too, and with what the neighbours leave unexplained. */
static float difficulty(int32_t gap, const ei_evidence *e) {
    return sqrtf(sqrtf((float)gap) * (e->unexplained + 0.3f));
}

static float half_width(const ei_model *m, int32_t class, float difficulty, float discord) {
    return (m->error[class] * difficulty + 3 * discord) * (1.2f + m->reach[class]);
}

/* Nine steps up for a miss and one down for a hit balance at one miss in ten. */
static float nudged(float value, float rate, int missed) {
    return ei_maxf(-0.8f, ei_minf(value + rate * (missed ? 0.9f : -0.1f), 3));
}

static void calibrate(ei_network *net, ei_model *m, int32_t class, float difficulty, float discord,
                      float error, int really_lost) {
    const float examples = m->fit[class].examples, slowness = (float)(class + 1); /* long gaps overlap */
    if (examples >= CALIBRATED / 2) {
        const float width = half_width(m, class, difficulty, discord);
        float *stretch = &net->pool->stretch[class];
        m->reach[class] = nudged(m->reach[class], 0.1f / slowness, error > width);
        if (really_lost) *stretch = nudged(*stretch, 0.05f, error > width * (1 + *stretch));
    }
    m->error[class] += (error / difficulty - m->error[class]) / ei_minf(examples + 1, 30 * slowness);
}

/* The real gap before the newest sample, if it was a long one; else a made-up one, short ones most often. */
static int32_t gap_to_rehearse(const ei_model *m, uint32_t turn) {
    static const uint8_t ROTA[] = {0, 1, 2, 0, 3, 1, 4, 0, 2, 5, 1};
    const int class = ROTA[turn % sizeof ROTA];
    const uint32_t choices = (uint32_t)(GAP_LIMITS[class + 1] - GAP_LIMITS[class]);
    int32_t gap = GAP_LIMITS[class] + 1 + (int32_t)((turn * 2654435761u >> 16) % choices);
    if (gap >= m->length) gap = 1 + gap % (m->length - 1);
    if (EI_SAMPLE(m, 1)->age >= 2) gap = 1;
    return gap + (int32_t)EI_SAMPLE(m, gap)->age;
}

/* Predicts the newest sample, which is measured and not the first, and learns from the error. */
void ei_rehearse(ei_network *net, int32_t id) {
    ei_model *m = &net->models[id];
    const int32_t gap = gap_to_rehearse(m, m->rehearsals++), class = gap_class(gap);
    if (gap >= m->length || gap > EI_LONGEST_GAP) return;
    ei_fit *own = &m->fit[class], *pooled = &net->pool->fit[class];
    ei_evidence e;
    ei_gather(net, id, m->time, gap, gap, EI_SAMPLE(m, 0)->daily, &e);
    float discord;
    const float change = EI_SAMPLE(m, 0)->value - EI_SAMPLE(m, gap)->value;
    const float blended = blend(own, pooled, &e, &discord);
    const float error = fabsf(change - trust(m) * blended), gained = fabsf(change) - fabsf(change - blended);
    const float at_stake = 4 * own->loss[EI_LAST] + fabsf(change) + fabsf(blended) + 1e-9f;
    m->lead = ei_minf(m->lead + (gained / at_stake - m->lead) / 24, 0.01f);
    calibrate(net, m, class, difficulty(gap, &e), discord, error, (float)gap == EI_SAMPLE(m, 1)->age + 1);

    float missed[EI_PREDICTORS];
    const float rate = 1 / ei_minf(own->examples + 1, 50),
                pooled_rate = 1 / ei_minf(pooled->examples + 1, 250);
    for (int p = 0; p < EI_PREDICTORS; p++) missed[p] = fabsf(change - e.predicted[p]) + 1e-12f;
    for (int p = 0; p < EI_PREDICTORS; p++) own->loss[p] += rate * (missed[p] - own->loss[p]);
    const float least = 0.05f * m->size[EI_STEP], per_unit = 1 / ei_maxf(own->loss[EI_LAST], least);
    for (int p = 0; p < EI_PREDICTORS; p++)
        pooled->loss[p] += pooled_rate * (ei_minf(missed[p] * per_unit, 10) - pooled->loss[p]);
    const float size = ei_maxf(own->loss[EI_OWN_FIT], least);
    ei_regress(pooled, NULL, 0, e.feature, change, size);
    ei_regress(own, pooled, 5 * (float)(class + 1), e.feature, change, size);
}

/* The value at `time`, which is after the newest sample. `margin` is negative until it can be told. */
float ei_forecast(const ei_network *net, int32_t id, double time, float *margin) {
    const ei_model *m = &net->models[id];
    const int32_t ahead = -ei_back(m, time);
    /* A gap longer than the trace starts from one of its own fills. */
    const float since = EI_SAMPLE(m, 0)->age + (float)ahead;
    const int32_t gap = (int32_t)ei_minf(since, ei_minf(EI_LONGEST_GAP, (float)(m->length - 1 + ahead)));
    int32_t class = gap_class(gap);
    ei_evidence e;
    ei_gather(net, id, time, gap - ahead, gap, ei_daily(m, time), &e);
    float discord;
    const float change = trust(m) * blend(&m->fit[class], &net->pool->fit[class], &e, &discord);

    while (class >= 0 && m->fit[class].examples < CALIBRATED) class--;
    *margin = -1;
    if (class >= 0) {
        const float beyond = sqrtf(sqrtf(ei_maxf(since / (float)GAP_LIMITS[class + 1], 1)));
        const float unseen = 1 + 2 * (float)gap / (float)m->readings; /* a short past holds few such gaps */
        *margin = half_width(m, class, difficulty(gap, &e), discord) * (1 + net->pool->stretch[class]) *
                  beyond * unseen;
    }
    /* In a blackout, all that the neighbours have said is already in the last fill. */
    if (m->count && !e.present) return EI_SAMPLE(m, 0)->value;
    return ei_clip(EI_SAMPLE(m, gap - ahead)->value + change, 1e7f);
}
