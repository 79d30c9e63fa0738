#include "inputs/audio/log_mel.h"

#include "base/numeric.h"

#include <kiss_fftr.h>

/* Somewhat above the noise of 16-bit samples, so that silence is alike at any depth. */
static const double least_power = 1e-7;

/* Slaney's scale: 15 even steps up to 1 kHz, and then 27 to each factor of 6.4. */
static const double knee_hertz = 1000;
static const double knee_mels = 15;

static double mels_of(double hertz) {
  return hertz < knee_hertz ? hertz * knee_mels / knee_hertz : knee_mels + 27 * log(hertz / knee_hertz) / log(6.4);
}

static double hertz_of(double mels) {
  return mels < knee_mels ? mels * knee_hertz / knee_mels : knee_hertz * pow(6.4, (mels - knee_mels) / 27);
}

static double band_edge(mel_layout layout, int edge) {
  const double step = mels_of(layout.rate / 2.0) / (layout.mels + 1);
  return hertz_of(edge * step);
}

bool has_empty_band(mel_layout layout) { return band_edge(layout, 2) <= (double)layout.rate / layout.window; }

typedef struct {
  mel_layout layout;
  int bins;
  kiss_fftr_cfg transform;
  float *taper, *piece;
  kiss_fft_cpx *spectrum;
  range *bands;    /* the bins of each */
  double *weights; /* [mels, bins] */
} analyser;

/* A triangle of unit area, between the centres of its neighbours. */
static void make_band(const analyser *a, int band) {
  const double low = band_edge(a->layout, band);
  const double centre = band_edge(a->layout, band + 1);
  const double high = band_edge(a->layout, band + 2);
  const double bin_width = (double)a->layout.rate / a->layout.window;
  const int first = (int)ceil(low / bin_width);
  const int end = min_int((int)(high / bin_width) + 1, a->bins);
  a->bands[band] = (range){first, end - first};
  for (int bin = first; bin < end; bin++) {
    const double rising = (bin * bin_width - low) / (centre - low);
    const double falling = (high - bin * bin_width) / (high - centre);
    a->weights[band * a->bins + bin] = fmax(fmin(rising, falling), 0) * 2 / (high - low);
  }
}

static bool analyser_open(error_state *err, mel_layout layout, analyser *a) {
  const int bins = layout.window / 2 + 1;
  *a = (analyser){.layout = layout,
                  .bins = bins,
                  .transform = kiss_fftr_alloc(layout.window, false, NULL, NULL),
                  .taper = NEW(err, float, layout.window),
                  .piece = NEW(err, float, layout.window),
                  .spectrum = NEW(err, kiss_fft_cpx, bins),
                  .bands = NEW(err, range, layout.mels),
                  .weights = NEW(err, double, layout.mels *bins)};
  if (!a->transform || err->failed) return FAIL(err, "out of host memory");
  for (int i = 0; i < layout.window; i++) a->taper[i] = (float)(0.5 - 0.5 * cos(2 * PI * i / layout.window));
  for (int band = 0; band < layout.mels; band++) make_band(a, band);
  return true;
}

static void analyser_close(const analyser *a) {
  kiss_fftr_free(a->transform);
  free(a->taper);
  free(a->piece);
  free(a->spectrum);
  free(a->bands);
  free(a->weights);
}

static void analyse(const analyser *a, const sample_list *samples, int centre, float *frame) {
  for (int i = 0; i < a->layout.window; i++) {
    const int at = centre - a->layout.window / 2 + i;
    a->piece[i] = at >= 0 && at < samples->count ? a->taper[i] * samples->items[at] : 0;
  }
  kiss_fftr(a->transform, a->piece, a->spectrum);
  for (int band = 0; band < a->layout.mels; band++) {
    const range bins = a->bands[band];
    double power = least_power;
    for (int bin = bins.first; bin < bins.first + bins.count; bin++) {
      const kiss_fft_cpx z = a->spectrum[bin];
      power += a->weights[band * a->bins + bin] * ((double)z.r * z.r + (double)z.i * z.i);
    }
    frame[band] = (float)log(power);
  }
}

float *log_mel_frames(error_state *err, mel_layout layout, const sample_list *samples) {
  const int count = count_frames(layout, samples->count);
  analyser a;
  float *frames = analyser_open(err, layout, &a) ? NEW(err, float, count *layout.mels) : NULL;
  for (int i = 0; frames && i < count; i++) analyse(&a, samples, i * layout.hop, frames + i * layout.mels);
  analyser_close(&a);
  return frames;
}
