#include "model/prediction.h"

#include "base/text.h"

#include <math.h>

void prediction_destroy(prediction *p) {
  if (!p) return;
  free((char *)p->shown.source);
  free((char *)p->shown.problem);
  free((char *)p->shown.text);
  free((float *)p->shown.outputs);
  for (int i = 0; i < p->symbols.count; i++) free(p->symbols.items[i]);
  free(p->symbols.items);
  answer_clear(&p->answer);
  free(p);
}

static prediction *begin(error_state *err, example_origin origin) {
  prediction *p = NEW(err, prediction, 1);
  if (!p) return NULL;
  p->shown = (cleat_prediction){.confidence = NAN, .source = new_text(err, "%s", origin.source), .index = origin.index};
  return p;
}

static prediction *finish(const error_state *err, prediction *p) {
  if (!err->failed) return p;
  prediction_destroy(p);
  return NULL;
}

prediction *prediction_of_problem(error_state *err, example_origin origin, const char *problem) {
  prediction *p = begin(err, origin);
  if (p) p->shown.problem = new_text(err, "%s", problem);
  return finish(err, p);
}

static void keep_outputs(error_state *err, const example_output *output, prediction *p) {
  const size_t count = (size_t)shape_count(output->shape);
  float *outputs = NEW(err, float, count);
  if (outputs) memcpy(outputs, output->values, count * sizeof *outputs);
  p->output_shape = output->shape;
  p->shown.outputs = outputs;
  p->shown.output_count = count;
  p->shown.output_rank = p->output_shape.rank;
  p->shown.output_dims = p->output_shape.dims;
}

static void name_symbols(const decoder *d, prediction *p) {
  if (!RESERVE(d->err, p->symbols, p->answer.count + 1)) return;
  for (int i = 0; i < p->answer.count; i++)
    p->symbols.items[p->symbols.count++] = encoding_describe(d->err, d->input, &p->answer.values[i], 1);
  p->shown.symbols = (const char *const *)p->symbols.items;
}

static void decode(const decoder *d, const example_output *output, prediction *p) {
  const answer *decoded = &p->answer;
  if (!d->goal->type->decode(d, output, &p->answer)) return;
  p->shown.text = encoding_describe(d->err, d->input, decoded->values, decoded->count);
  p->shown.is_named = d->input->names_classes;
  p->shown.count = decoded->count;
  p->shown.values = decoded->values;
  p->shown.confidence = decoded->confidence;
  p->shown.confidences = decoded->confidences;
  if (!d->goal->type->transcribes) return;
  p->shown.transcript = &decoded->transcript;
  if (p->shown.is_named) name_symbols(d, p);
}

prediction *prediction_create(const model *m, const cleat_predict_options *options, example_origin origin,
                              const example_output *output) {
  const decoder d = model_decoder(m, options->beam_width);
  prediction *p = begin(d.err, origin);
  if (!p) return NULL;
  keep_outputs(d.err, output, p);
  if (!options->outputs_only) decode(&d, output, p);
  return finish(d.err, p);
}
