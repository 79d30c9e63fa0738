#include "support/tables.h"

#include "inputs/table/schema.h"
#include "io/description.h"

void hear_into(void *heard, const char *message) { append_text(heard, HEARD_CAPACITY, "%s\n", message); }

static fitted_table latest;

void forget_table(void) {
  cleat_dataset_destroy(latest.train);
  encoding_clear(&latest.input);
  tree_destroy(latest.description);
  latest = (fitted_table){0};
}

fitted_table *fit_table(const char *keys, target_form targets) {
  forget_table();
  error_state *err = &latest.host.error;
  write_text("entry.yaml", "{table: t.csv, target: y%s}", keys);
  tree *entry = yaml_read(err, "entry.yaml");
  cr_assert(entry, "%s", err->message);
  latest.description = tree_create(err, TREE_MAPPING, NULL, "description");
  const fit_request request = {.entry = entry,
                               .needs = {.targets = targets, .loss_name = "the loss"},
                               .kept = tree_add_branch(err, latest.description, "input", TREE_MAPPING)};
  latest.train = input_fit(&latest.host, &request, latest.description, &(listener){hear_into, .user = latest.heard});
  if (latest.train) encoding_read(err, latest.description, request.needs, &latest.input);
  tree_destroy(entry);
  return &latest;
}

cleat_dataset *load_table(fitted_table *fitted, const char *text) {
  *fitted->heard = '\0';
  const cleat_source source = {.name = "later", .form = CLEAT_TABLE_TEXT, .data = text};
  cleat_dataset *loaded = input_load(&fitted->host, &fitted->input, (input_source){.inputs = &source},
                                     &(listener){hear_into, .user = fitted->heard});
  cr_assert(loaded, "%s", fitted->host.error.message);
  return loaded;
}

double number_read(const fitted_table *fitted, const cleat_dataset *dataset, int example, int column) {
  const table_schema *schema = fitted->input.learnt;
  const table_column *own = &schema->inputs.items[column];
  cr_assert_null(own->values, "%s holds categories", own->name);
  float features[64];
  cr_assert_leq(schema->features, COUNT_OF(features));
  field_gather(&dataset->inputs, example, dataset->inputs.example, features);
  return own->mean + own->deviation * features[own->first_feature];
}
