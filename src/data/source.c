#include "data/source.h"

#include "tensor/tensor.h"

static bool check_image(error_state *err, shape s) {
  if (s.rank != 2) return FAIL(err, "a grey image is [height, width], not %s", SHAPE_TEXT(s));
  const int height = s.dims[0];
  const int width = s.dims[1];
  return (width > 0 && height > 0 && shape_count(s) <= MAX_ELEMENTS) ||
         FAIL(err, "an image cannot be %d by %d pixels", width, height);
}

static bool check_memory(error_state *err, const cleat_source *source) {
  if (source->form < CLEAT_FILE || source->form > CLEAT_GREY_IMAGE) return FAIL(err, "unknown form %d", source->form);
  if (!source->data) return FAIL(err, "its data is NULL");
  if (source->form == CLEAT_TABLE_TEXT) return true;
  shape s;
  if (!make_shape(err, source->rank, source->dims, &s)) return false;
  return source->form == CLEAT_GREY_IMAGE ? check_image(err, s) : check_size(err, s);
}

bool source_check(error_state *err, const cleat_source *source) {
  if (source->form != CLEAT_FILE) return check_memory(err, source) || FAIL_WITHIN(err, "%s", source_name(source));
  if (source->data) return FAIL(err, "%s: a source with data needs a form, such as CLEAT_FLOATS", source_name(source));
  return source->name || FAIL(err, "a source has neither a path nor data");
}

bool source_read_array(error_state *err, const cleat_source *source, array_file *file) {
  if (source->form == CLEAT_FILE) return array_file_read(err, source->name, file);
  if (!is_array_form(source->form)) return FAIL(err, "%s: it must be an array", source_name(source));
  shape s;
  if (!make_shape(err, source->rank, source->dims, &s)) return false;
  *file = (array_file){.array = array_over_floats(s, source->data)};
  if (source->form == CLEAT_INTEGERS) file->array = array_over(ELEMENT_SIGNED, sizeof(int32_t), s, source->data);
  if (source->form == CLEAT_BYTES) file->array = array_over(ELEMENT_UNSIGNED, 1, s, source->data);
  return true;
}
