/* What the neighbours say about a gap: the best linear use of those present, at four time scales at once. */
#include "internal.h"

#define N EI_NEIGHBOURS

/* The neighbours that can speak of one gap. */
typedef struct {
    int32_t count, at[N];
    const ei_sample *then[N], *now[N];
    float change[N];
    float noise[N]; /* added to a neighbour's variance, as a share of it */
} witnesses;

/* Fills are never passed on: they would echo this series' own readings, and each other. But a neighbour
 * that fell silent late in the gap still tells of most of it. Returns how many are up to date. */
static int32_t call_witnesses(const ei_network *net, const ei_model *m, double time, int32_t gap,
                              witnesses *w) {
    const double start = time - gap * m->period, per_gap = m->rate / gap;
    int32_t count = 0, present = 0;
    for (int32_t a = 0; a < m->count; a++) { /* written always and kept sometimes: no branch to guess */
        const ei_model *other = &net->models[m->neighbour[a]];
        const int32_t back = ei_back(other, time), back_then = ei_back(other, start),
                      latest = back > 0 ? back : 0;
        const int32_t back_now = latest + (int32_t)EI_SAMPLE(other, latest)->age, age = back_now - back;
        const float unknown = (float)(age * other->period * per_gap);
        const int usable = (back_then < other->length) & (back_now < back_then) & (unknown <= 0.4f);
        w->at[count] = a + 1;
        w->then[count] = EI_SAMPLE(other, back_then);
        w->now[count] = EI_SAMPLE(other, back_now);
        w->change[count] = w->now[count]->value - w->then[count]->value;
        w->noise[count] = 2.5f * unknown;
        present += usable & (age <= 1);
        count += usable;
    }
    w->count = count;
    return present;
}

static int is_wild(const ei_model *m, const ei_sample *sample) {
    int wild = 0;
    for (int k = 0; k < EI_SCALES; k++) wild |= fabsf(sample->swing[k]) > 7 * m->size[k];
    return wild;
}

/* Among so few, no median can outvote a broken one. One that alone is far from its habits is left out. */
static void dismiss_a_wild_one(const ei_network *net, const ei_model *m, witnesses *w) {
    int32_t wild = 0, which = 0;
    for (int32_t a = 0; a < w->count; a++) {
        if (!is_wild(&net->models[m->neighbour[w->at[a] - 1]], w->now[a])) continue;
        wild++;
        which = a;
    }
    if (wild != 1) return;
    for (w->count--; which < w->count; which++) {
        w->at[which] = w->at[which + 1];
        w->then[which] = w->then[which + 1];
        w->now[which] = w->now[which + 1];
        w->change[which] = w->change[which + 1];
        w->noise[which] = w->noise[which + 1];
    }
}

/* By counting, which has no branches to mispredict. */
static float median(const float values[N], int32_t count) {
    int32_t below[N] = {0};
    float ranked[N];
    for (int32_t b = 0; b < count; b++) {
        const float value = values[b];
#pragma GCC unroll 1 /* unrolled, it is not vectorised */
        for (int32_t a = 0; a < N; a++) below[a] += (value < values[a]) | ((value == values[a]) & (b < a));
    }
    ranked[(count - 1) / 2] = ranked[count / 2] = 0;
    for (int32_t a = 0; a < count; a++) ranked[below[a]] = values[a];
    return (ranked[(count - 1) / 2] + ranked[count / 2]) / 2;
}

/* The median of the neighbours' changes, in the series' own size. Those far from it count for less. */
static float consensus(const ei_covariance *c, int scale, witnesses *w) {
    float echo[N] = {0}, variance[N] = {0}, apart[N];
    const float size = sqrtf(c->of[0][scale] + 1e-12f);
    for (int32_t a = 0; a < w->count; a++) {
        echo[a] = w->change[a] * copysignf(size, c->of[EI_PAIR(w->at[a], 0)][scale]);
        variance[a] = c->of[EI_PAIR(w->at[a], w->at[a])][scale];
    }
    for (int a = 0; a < N; a++) echo[a] /= sqrtf(variance[a] + 1e-12f);
    const float middle = median(echo, w->count);
    float closeness[N], per_spread = 0; /* a harmonic mean, which strays can't inflate */
    for (int a = 0; a < N; a++) apart[a] = fabsf(echo[a] - middle);
    for (int a = 0; a < N; a++) closeness[a] = 1 / ((apart[a] + 0.6f * size) * (float)w->count + 1e-12f);
    for (int32_t a = 0; a < w->count; a++) per_spread += closeness[a];
    for (int32_t a = 0; a < w->count; a++) {
        const float stray = ei_minf(apart[a] * per_spread, 1e5f);
        w->noise[a] += 0.02f * stray * stray;
    }
    return middle;
}

/* Solves the witnesses' covariance against the series' by elimination, and gives the variance explained. */
static void krige(const ei_covariance *covariance, const witnesses *w, ei_scales *weight, float *explained) {
    static const ei_scales ridge = {0.1f, 0.06f, 0.05f, 0.02f};
    ei_scales matrix[N][N], inverse[N], total = {0};
    const int32_t count = w->count;
    const float few = 1 + 2 / (covariance->samples + 1);
    for (int32_t a = 0; a < count; a++) {
        const ei_scales *row = &covariance->of[EI_PAIR(w->at[a], 0)];
        for (int32_t b = 0; b <= a; b++) EI_EACH_SCALE matrix[a][b][k] = row[w->at[b]][k];
        EI_EACH_SCALE matrix[a][a][k] *= few + ridge[k] + w->noise[a];
        EI_EACH_SCALE weight[a][k] = row[0][k];
    }
    for (int32_t a = count - 1; a >= 0; a--) {
        EI_EACH_SCALE inverse[a][k] = 1 / (ei_maxf(matrix[a][a][k], 0) + 1e-10f);
        EI_EACH_SCALE total[k] += weight[a][k] * weight[a][k] * inverse[a][k];
        for (int32_t b = a - 1; b >= 0; b--) {
            ei_scales factor;
            EI_EACH_SCALE factor[k] = matrix[a][b][k] * inverse[a][k];
            EI_EACH_SCALE weight[b][k] -= factor[k] * weight[a][k];
            for (int32_t c = 0; c <= b; c++) EI_EACH_SCALE matrix[b][c][k] -= factor[k] * matrix[a][c][k];
        }
    }
    for (int32_t a = 0; a < count; a++) {
        ei_scales sum;
        EI_EACH_SCALE sum[k] = weight[a][k];
        for (int32_t b = 0; b < a; b++) EI_EACH_SCALE sum[k] -= matrix[a][b][k] * weight[b][k];
        EI_EACH_SCALE weight[a][k] = sum[k] * inverse[a][k];
    }
    EI_EACH_SCALE explained[k] = total[k];
}

/* The evidence on how far the series has moved by `time`, from its sample `back`, `gap` periods before.
 * `daily` is its daily cycle at that time. */
void ei_gather(const ei_network *net, int32_t id, double time, int32_t back, int32_t gap, float daily,
               ei_evidence *e) {
    const ei_model *m = &net->models[id];
    const ei_sample *own = EI_SAMPLE(m, back);
    const int scale = gap <= 1 ? EI_STEP : gap <= 8 ? EI_SHORT : EI_LONG;
    /* A covariance that has seen into a rehearsed gap would flatter the neighbours. */
    const ei_covariance *covariance = m->covariance;
    while (covariance < &m->covariance[EI_VINTAGES - 1] && covariance->age < (float)back) covariance++;
    witnesses w;
    e->present = call_witnesses(net, m, time, gap, &w);
    if (w.count <= 3) dismiss_a_wild_one(net, m, &w);
    e->present = w.count ? e->present : 0;
    const float middle = consensus(covariance, scale, &w);
    ei_scales weight[N], explained;
    krige(covariance, &w, weight, explained);

    /* The neighbours' change by each scale's weights, and their swings at the start of the gap: by each
     * scale's own weights, and by those that suit the gap's length. */
    ei_scales kriged = {0}, matched = {0}, swung = {0};
    float quick = 0, step = 0, cycle = 0;
    for (int32_t a = 0; a < w.count; a++) {
        const float share = weight[a][scale];
        EI_EACH_SCALE kriged[k] += weight[a][k] * w.change[a];
        EI_EACH_SCALE matched[k] += weight[a][k] * w.then[a]->swing[k];
        EI_EACH_SCALE swung[k] += share * w.then[a]->swing[k];
        quick += share * w.then[a]->quick;
        step += share * w.now[a]->swing[EI_STEP];
        cycle += share * (w.now[a]->daily - w.then[a]->daily);
    }
    const float base = kriged[scale],
                share = ei_minf(explained[scale] / (covariance->of[0][scale] + 1e-12f), 1);
    const float typical = middle * sqrtf(share);
    e->unexplained = 1 - share;

    float *f = e->feature;
    EI_EACH_SCALE f[k] = kriged[k] - base;
    EI_EACH_SCALE f[4 + k] = own->swing[k] - swung[k]; /* what the neighbours did not share of our past */
    EI_EACH_SCALE f[8 + k] = swung[k];
    f[scale] = base;
    f[12] = own->quick - quick;
    f[13] = quick;
    f[14] = typical - base;
    f[15] = step; /* lets a series lag or lead its neighbours */
    f[16] = daily - own->daily - cycle;
    f[17] = cycle;
    f[18] = matched[EI_LEVEL] - swung[EI_LEVEL];
    f[19] = base *
            ei_clip(own->swing[EI_LEVEL] / (3 * m->size[EI_LEVEL]), 1); /* skewed data moves more when high */
    for (int a = 0; a < EI_FEATURES; a++) f[a] = ei_clip(f[a], 1e8f);

    e->predicted[EI_LAST] = 0;
    e->predicted[EI_KRIGED] = f[scale];
    e->predicted[EI_MEDIAN] = ei_clip(typical, 1e8f);
    /* Forget the last reading's own quirk, and go by where the neighbours stand against their means. */
    for (int k = EI_SHORT; k <= EI_LEVEL; k++)
        e->predicted[EI_FROM_SHORT + k - EI_SHORT] = ei_clip(kriged[k] + matched[k] - own->swing[k], 1e8f);
}
