#include "model/answer.h"

#include "base/text.h"
#include "ops/ctc.h"

#include <math.h>

bool decoder_open(const model *m, decoder *d) {
  *d = (decoder){.model = m};
  return alphabet_of(&m->ctx->error, m->description, &d->alphabet) &&
         schema_read(&m->ctx->error, tree_get(m->description, "table"), &d->table);
}

void decoder_close(decoder *d) {
  free(d->alphabet.characters.items);
  free(d->table.inputs.items);
}

void answer_clear(answer *a) {
  free(a->text);
  free(a->values);
  free(a->confidences);
  transcript_clear(&a->transcript);
}

char *spell_labels(const decoder *d, const int32_t *labels, int count) {
  error_state *err = &d->model->ctx->error;
  int32_t *characters = NEW(err, int32_t, count);
  for (int i = 0; characters && i < count; i++) characters[i] = alphabet_character(&d->alphabet, labels[i]);
  char *text = characters && swap_visual_order(err, characters, count) ? encode_utf8(err, characters, count) : NULL;
  free(characters);
  return text;
}

static void decode_item(const decoder *d, const example_output *output, int item, answer *a) {
  const int classes = last_dim(output->shape);
  switch (d->model->goal.kind) {
  case CTC: a->values[item] = a->transcript.labels[item], a->confidences[item] = a->transcript.confidences[item]; break;
  case CROSS_ENTROPY:
    a->values[item] = likeliest(output->values + (size_t)item * (size_t)classes, classes, &a->confidences[item]);
    break;
  case BINARY_CROSS_ENTROPY:
    a->values[item] = output->values[item] > 0,
    a->confidences[item] = 1 / (1 + exp(-fabs((double)output->values[item])));
    break;
  default: a->values[item] = d->table.target.mean + d->table.target.deviation * output->values[item];
  }
}

static char *spell_answer(const decoder *d, answer *a) {
  enum { NUMBER_WIDTH = 17 };
  error_state *err = &d->model->ctx->error;
  const tree *classes = d->table.target.values;
  a->is_name = d->alphabet.characters.count || classes;
  if (d->alphabet.characters.count) return spell_labels(d, a->transcript.labels, a->transcript.length);
  if (classes && (a->count != 1 || !a->confidences || a->values[0] >= classes->children.count))
    FAIL_AT(err, classes, "the model's outputs do not match its %d classes", classes->children.count);
  if (classes) return err->failed ? NULL : new_text(err, "%s", classes->children.items[(int)a->values[0]]->text);
  char *text = allocate(err, (size_t)a->count + 1, NUMBER_WIDTH), *end = text;
  for (int i = 0; text && i < a->count; i++)
    end += format_text(end, NUMBER_WIDTH + 1, "%s%.8g", i ? " " : "", a->values[i]);
  return text;
}

bool answer_decode(const decoder *d, const example_output *output, answer *a) {
  error_state *err = &d->model->ctx->error;
  const objective *goal = &d->model->goal;
  const shape s = output->shape;
  *a = (answer){.count = (int)shape_product(s, 0, s.rank - (goal->kind == CROSS_ENTROPY)), .confidence = NAN};
  if (goal->kind == CTC && !transcribe(err, output->values, s.dims[0], s.dims[1], &goal->ctc, &a->transcript))
    return false;
  if (goal->kind == CTC) a->count = a->transcript.length;
  a->values = NEW(err, double, a->count);
  if (goal->kind != SQUARED_ERROR) a->confidences = NEW(err, double, a->count);
  if (err->failed) return false;
  if (a->confidences) a->confidence = a->count ? 0 : exp(a->transcript.log_prob);
  for (int i = 0; i < a->count; i++) {
    decode_item(d, output, i, a);
    if (a->confidences) a->confidence += a->confidences[i] / a->count;
  }
  return (a->text = spell_answer(d, a)) != NULL;
}

bool check_answerable(error_state *problem, const cleat_dataset *dataset, const example_output *output) {
  const bool named = dataset->names.count > 0;
  const char *source = named ? dataset->names.items[output->example] : dataset->inputs.source;
  if (named && output->shape.dims[0] == 0)
    return FAIL(problem, "%s: it is too narrow to give the model a single frame", source);
  return output_is_finite(output) ||
         FAIL(problem, "%s: the output for example %d is not finite", source, named ? 0 : output->example);
}
