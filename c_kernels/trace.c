/* A series' long window: one sample for each period, be it measured, filled or bridged afterwards. */
#include "internal.h"

#define DAY 86400.0

static int32_t places_in_day(const ei_model *m) {
    return (int32_t)ei_max(1, ei_min(EI_TIMES_OF_DAY, DAY * m->rate + 0.5));
}

static double place_in_day(double time, int32_t places) {
    const double days = ei_max(0, ei_min(time * (1 / DAY) + 1000, 1e9));
    return (days - (int32_t)days) * places;
}

float ei_daily(const ei_model *m, double time) {
    const int32_t places = places_in_day(m);
    const double place = place_in_day(time, places);
    const int32_t at = (int32_t)place;
    const float part = (float)(place - at);
    return m->cycle[at < places ? at : 0] * (1 - part) + m->cycle[at + 1 < places ? at + 1 : 0] * part;
}

/* The cycle learns from three places back. That sample has had time to be bridged, and the places
 * that the present is read from hold nothing of today. */
static void learn_cycle(ei_model *m) {
    const int32_t places = places_in_day(m);
    const int32_t back = (int32_t)ei_min(3 * DAY * m->rate / places + 0.5, EI_TRACE - 1);
    if (places < 8 || back >= m->length) return;
    int32_t at = (int32_t)(place_in_day(m->time - back * m->period, places) + 0.25);
    at = at < places ? at : 0;
    if (at == m->cycle_place) return;
    m->cycle_place = at;
    m->cycle_updates += m->cycle_updates < 64 * places;
    const float days = (float)m->cycle_updates / (float)places,
                departure = EI_SAMPLE(m, back)->value - m->day_mean;
    m->day_mean += departure / ((float)places * ei_minf(days, 1));
    if (days > 0.5f) m->cycle[at] += ei_maxf(0.15f, 1 / (1.5f + days)) * (departure - m->cycle[at]);
}

/* Sets a sample's value, and its swings from the sample before. */
static void put(ei_model *m, int32_t back, float value) {
    static const ei_scales rates = {1, 0.15f, 0.025f, 0.003f};
    ei_sample *sample = EI_SAMPLE(m, back);
    const ei_sample *before = EI_SAMPLE(m, back + 1);
    const int32_t earlier = m->length - back - 1;
    sample->value = value;
    if (!earlier) {
        *sample = (ei_sample){.value = value, .age = sample->age, .daily = sample->daily};
        return;
    }
    const float step = value - before->value;
    const float young = m->length < EI_TRACE ? 1 / (float)(earlier + 1) : 0; /* a plain mean at first */
    EI_EACH_SCALE sample->swing[k] = (before->swing[k] + step) * (1 - ei_maxf(rates[k], young));
    sample->swing[EI_STEP] = step;
    sample->quick = (before->quick + step) * 0.5f;
}

/* Adds the sample for `time`, after holding the last value through any periods that were skipped.
 * A measured value replaces fills from its time on, and bends those before it to meet it. */
void ei_extend(ei_model *m, double time, float value, int measured) {
    int32_t ahead = m->length ? -ei_back(m, time) : 1;
    if (ahead < 1) {
        const int32_t dropped = 1 - ahead < m->length ? 1 - ahead : m->length;
        m->newest = (int32_t)((uint32_t)(m->newest - dropped) % EI_TRACE);
        m->length -= dropped;
        ahead = 1;
    }
    for (ahead = ahead < EI_LONGEST_GAP ? ahead : EI_LONGEST_GAP; ahead--;) {
        const ei_sample before = *EI_SAMPLE(m, 0);
        m->newest = (m->newest + 1) % EI_TRACE;
        m->length += m->length < EI_TRACE;
        for (int v = 0; v < EI_VINTAGES; v++) m->covariance[v].age++;
        m->time = time - ahead * m->period;
        EI_SAMPLE(m, 0)->age = m->length > 1 ? ei_minf(before.age + 1, 1e6f) : 1;
        EI_SAMPLE(m, 0)->daily = ei_daily(m, m->time);
        put(m, 0, ahead ? before.value : value);
        learn_cycle(m);
    }
    if (!measured) return;

    const float gap = EI_SAMPLE(m, 0)->age, miss = EI_SAMPLE(m, 0)->swing[EI_STEP];
    EI_SAMPLE(m, 0)->age = 0;
    if (gap > 1) {
        for (int32_t back = (int32_t)ei_minf(gap - 1, (float)m->length - 2); back > 0; back--)
            put(m, back, EI_SAMPLE(m, back)->value + miss * (1 - (float)back / gap));
        put(m, 0, value);
    }
    const float rate = 1 / ei_minf((float)m->readings + 1, 256), slack = m->readings > 16 ? 0.01f : 1e9f;
    EI_EACH_SCALE {
        const float swing = ei_minf(fabsf(EI_SAMPLE(m, 0)->swing[k]), 5 * m->size[k] + slack);
        m->size[k] = ei_maxf(m->size[k] + rate * (swing - m->size[k]), 1e-4f);
    }
}
