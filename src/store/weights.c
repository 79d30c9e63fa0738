#include "store/weights.h"

#include "base/numeric.h"
#include "base/text.h"

#include <cleat/files.h>
#include <math.h>

bool download_for_file(tensor_downloads *list, const char *prefix, const char *name, const cleat_tensor *tensor) {
  error_state *err = &tensor->ctx->error;
  return APPEND(err, *list,
                (tensor_to_write){new_text(err, "%s%s", prefix, name), tensor->shape, tensor->type == CLEAT_INT32,
                                  tensor_download(tensor)}) &&
         !err->failed;
}

void downloads_clear(tensor_downloads *list) {
  for (int i = 0; i < list->count; i++) {
    free((char *)list->items[i].name);
    free(list->items[i].values);
  }
  free(list->items);
}

bool weights_download(const cleat_params *params, const char *path, tensor_downloads *list) {
  for (const parameter *p = params->all.items; p < params->all.items + params->all.count; p++) {
    if (!download_for_file(list, "", p->name, p->tensor)) return false;
    if (p->tensor->type == CLEAT_FLOAT32 && !all_finite(list->items[list->count - 1].values, p->tensor->count))
      return FAIL(&params->ctx->error,
                  "%s was not written, because \"%s\" holds NaN or infinity: training has diverged", path, p->name);
  }
  return true;
}

bool weights_save(cleat_params *params, const char *path, const tree *metadata) {
  tensor_downloads tensors = {0};
  const bool saved = weights_download(params, path, &tensors) &&
                     safetensors_write(&params->ctx->error, path, tensors.items, tensors.count, metadata);
  downloads_clear(&tensors);
  return saved;
}

/* The values for a parameter, which the caller frees. */
static void *convert(error_state *err, const parameter *p, const array *stored) {
  const cleat_tensor *tensor = p->tensor;
  void *values = NULL;
  if (!same_shape(stored->shape, tensor->shape))
    error_set(err, "it is %s, but the model's is %s", SHAPE_TEXT(stored->shape), SHAPE_TEXT(tensor->shape));
  else if (tensor->type == CLEAT_INT32)
    values = array_integers(err, stored);
  else if (stored->type.kind != ELEMENT_FLOAT && stored->type.kind != ELEMENT_BFLOAT)
    error_set(err, "it holds integers, but the model's holds floats");
  else if ((values = array_floats(err, stored)) && !all_finite(values, tensor->count))
    error_set(err, "it holds NaN or infinity");
  error_prefix(err, "tensor \"%s\"", p->name);
  return values;
}

/* Everything is checked before anything is written, so that a bad file changes nothing. */
static bool load_present(cleat_params *params, const safetensors *file) {
  error_state *err = &params->ctx->error;
  const parameter *all = params->all.items;
  void **values = NEW(err, void *, params->all.count);
  if (!values) return false;
  for (int i = 0; i < params->all.count && !err->failed; i++) {
    const array *stored = safetensors_find(file, all[i].name);
    if (stored) values[i] = convert(err, &all[i], stored);
  }
  for (int i = 0; i < params->all.count; i++) {
    if (values[i]) cleat_write(all[i].tensor, values[i], (size_t)all[i].tensor->count);
    free(values[i]);
  }
  free(values);
  return !err->failed || FAIL_WITHIN(err, "%s", file->metadata->origin);
}

typedef struct {
  int missing, unused;
  char missing_names[ERROR_CAPACITY / 4], unused_names[ERROR_CAPACITY / 4];
} name_differences;

static name_differences compare_names(const cleat_params *params, const safetensors *file) {
  name_differences d = {0};
  for (int i = 0; i < params->all.count; i++)
    if (!safetensors_find(file, params->all.items[i].name))
      append_text(d.missing_names, sizeof d.missing_names, "%s%s", d.missing++ ? ", " : "", params->all.items[i].name);
  for (int i = 0; i < file->tensors.count; i++)
    if (!params_find(params, file->tensors.items[i].name))
      append_text(d.unused_names, sizeof d.unused_names, "%s%s", d.unused++ ? ", " : "", file->tensors.items[i].name);
  return d;
}

bool weights_load_all(cleat_params *params, const safetensors *file) {
  error_state *err = &params->ctx->error;
  const name_differences d = compare_names(params, file);
  if (d.missing) return FAIL_AT(err, file->metadata, "it lacks %s", d.missing_names);
  if (d.unused) return FAIL_AT(err, file->metadata, "the model has no place for %s", d.unused_names);
  return load_present(params, file);
}

bool weights_load_shared(cleat_params *params, const safetensors *file, const listener *notices) {
  const name_differences d = compare_names(params, file);
  const char *path = file->metadata->origin;
  if (d.missing == params->all.count)
    return FAIL(&params->ctx->error, "%s: none of its tensors (%s) is named as one of the model's (%s)", path,
                d.unused_names, d.missing_names);
  if (d.missing) notify(notices, "%s lacks %s, which start afresh", path, d.missing_names);
  if (d.unused) notify(notices, "%s also holds %s, which the model does not use", path, d.unused_names);
  return load_present(params, file);
}

bool cleat_save(cleat_params *params, const char *path) {
  if (!params_ready(params)) return false;
  return path ? weights_save(params, path, NULL) : FAIL(&params->ctx->error, "cleat_save: the path is NULL");
}

bool cleat_load(cleat_params *params, const char *path) {
  if (!params_ready(params)) return false;
  if (!path) return FAIL(&params->ctx->error, "cleat_load: the path is NULL");
  safetensors file;
  const bool loaded = safetensors_read(&params->ctx->error, path, &file) && weights_load_all(params, &file);
  safetensors_close(&file);
  return loaded;
}

/* `name` is a parameter's, or a layer's. */
static bool leave_out(const cleat_params *params, safetensors *file, const char *name) {
  const size_t length = strlen(name);
  bool is_known = false;
  for (const parameter *p = params->all.items; p < params->all.items + params->all.count; p++) {
    if (!starts_with(p->name, name) || (p->name[length] != '\0' && p->name[length] != '.')) continue;
    safetensors_forget(file, p->name);
    is_known = true;
  }
  return is_known || FAIL(&params->ctx->error, "cleat_load_shared: the set has no layer or parameter \"%s\"", name);
}

int cleat_load_shared(cleat_params *params, const char *path, const char *const *except) {
  if (!params_ready(params)) return 0;
  error_state *err = &params->ctx->error;
  if (!path) return FAIL(err, "cleat_load_shared: the path is NULL");
  safetensors file;
  int count = 0;
  safetensors_read(err, path, &file);
  for (; except && *except && !err->failed; except++) leave_out(params, &file, *except);
  for (int i = 0; i < params->all.count; i++) count += safetensors_find(&file, params->all.items[i].name) != NULL;
  if (!err->failed) weights_load_shared(params, &file, &(listener){0});
  safetensors_close(&file);
  return err->failed ? 0 : count;
}
