/* The launches of one step. Whatever depends on the gradients is decided on the device, so the host reads nothing. */
#include "optim/optimizer.h"

#include <math.h>

/* A finite stand-in for log(0), which some devices' exp and expm1 mishandle once it is multiplied. */
static float log_of(double value) { return value > 0 ? (float)log(value) : -1000; }

static bool clips_norms(const cleat_optimizer_options *o) { return o->clip_norm > 0 || o->clip_global_norm > 0; }

static step_settings settings_for(const cleat_optimizer_options *o, int micro_batch_count) {
  return (step_settings){.skips_first = o->skip_first_step,
                         .skips_nonfinite = o->nonfinite == CLEAT_SKIP,
                         .shrinks_nonfinite = o->nonfinite == CLEAT_SHRINK,
                         .measured = clips_norms(o) || o->nonfinite != CLEAT_PROPAGATE || o->report_norms,
                         .measures_parameters = o->nonfinite == CLEAT_SHRINK && o->report_norms,
                         .grad_scale = (float)(o->grad_scale / micro_batch_count),
                         .nonfinite_shrink = (float)o->nonfinite_shrink,
                         .clip_value = (float)o->clip_value,
                         .clip_norm = (float)o->clip_norm,
                         .clip_global_norm = (float)o->clip_global_norm,
                         .clip_global_power = (float)o->clip_global_power,
                         .noise_eta = (float)o->noise_eta,
                         .noise_gamma = (float)o->noise_gamma,
                         .lr = (float)o->lr,
                         .lr_decay = (float)o->lr_decay,
                         .log_lr_gamma = log_of(o->lr_gamma),
                         .cosine_floor = (float)o->cosine_floor,
                         .lr_step = o->lr_step,
                         .warmup_steps = o->warmup_steps,
                         .cosine_steps = o->cosine_steps,
                         .eps = (float)o->eps,
                         .rho = (float)o->rho,
                         .rho_rest = (float)(1 - o->rho),
                         .log_beta1 = log_of(o->beta1),
                         .log_beta1_decay = log_of(o->beta1_decay),
                         .beta2 = (float)o->beta2,
                         .beta2_rest = (float)(1 - o->beta2),
                         .log_beta2 = log_of(o->beta2),
                         .momentum = (float)o->momentum};
}

static kernel_id specialised(const cleat_optimizer *optimizer, const char *name) {
  const cleat_optimizer_options *o = &optimizer->options;
  const features *has = &optimizer->features;
  const bool momentum = o->momentum > 0;
  return kernel_variant("step", name,
                        "-DRULE=%d -DEPS_MODE=%d -DCENTERED=%d -DMOMENTUM=%d -DNESTEROV=%d -DLR_IN_VELOCITY=%d "
                        "-DCLIP_VALUE=%d -DCLIP_NORMS=%d -DSHRINK=%d -DNOISE=%d -DDECAY=%d -DDECOUPLED=%d "
                        "-DUPDATE_LIMIT=%d -DUNIT_NORMS=%d -DELEMENT_LIMITS=%d",
                        optimizer->recipe->rule, o->eps_mode, o->centered, momentum, momentum && o->nesterov,
                        momentum && o->lr_in_velocity, o->clip_value > 0, clips_norms(o), o->nonfinite == CLEAT_SHRINK,
                        o->noise_eta > 0, has->decay, has->decay && o->decoupled, o->max_update_norm > 0,
                        has->unit_norms, has->element_limits);
}

static argument whole_arg(const storage *table) { return view_arg(table ? table->memory : NULL, 0); }

static void measure_gradients(const cleat_optimizer *optimizer, const step_settings *settings) {
  for (int i = 0; i < optimizer->arenas.count; i++) {
    const arena *tensors = &optimizer->params->arenas.items[i];
    const arena_state *state = &optimizer->arenas.items[i];
    launch(optimizer->ctx, KERNEL("step_plan", "measure_gradients"), in_groups(state->chunk_count),
           ARGS(STRUCT_ARG(*settings), whole_arg(optimizer->tensors), whole_arg(optimizer->chunks),
                int_arg(state->first_chunk), whole_arg(tensors->values), whole_arg(tensors->gradients),
                whole_arg(optimizer->sums)));
  }
}

static void run_rule(const cleat_optimizer *optimizer, const step_settings *settings, const char *kernel) {
  for (int i = 0; i < optimizer->arenas.count; i++) {
    const arena *tensors = &optimizer->params->arenas.items[i];
    const arena_state *state = &optimizer->arenas.items[i];
    launch(optimizer->ctx, specialised(optimizer, kernel), in_groups(state->chunk_count),
           ARGS(STRUCT_ARG(*settings), whole_arg(optimizer->step), whole_arg(optimizer->tensors),
                whole_arg(optimizer->plans), whole_arg(optimizer->chunks), int_arg(state->first_chunk),
                whole_arg(tensors->values), whole_arg(tensors->gradients), whole_arg(state->slots[SLOT_SQUARE]),
                whole_arg(state->slots[SLOT_AVERAGE]), whole_arg(state->slots[SLOT_VELOCITY]),
                STRUCT_ARG(optimizer->noise_stream), whole_arg(optimizer->given_noise), whole_arg(optimizer->sums)));
  }
}

static void mark_updated(const cleat_params *params) {
  for (int i = 0; i < params->all.count; i++)
    if (params->all.items[i].tensor->has_gradient) tensor_mark_written(params->all.items[i].tensor);
}

bool cleat_optimizer_step(cleat_optimizer *optimizer) {
  if (!optimizer || !healthy(optimizer->ctx)) return false;
  cleat_context *ctx = optimizer->ctx;
  if (optimizer->params->pending.count == 0) return true;
  if (!optimizer_refresh_tables(optimizer)) return false;

  const step_settings settings = settings_for(&optimizer->options, optimizer->params->pending.count);
  if (settings.measured) measure_gradients(optimizer, &settings);
  launch(ctx, KERNEL("step_plan", "plan_step"), in_groups(1),
         ARGS(STRUCT_ARG(settings), whole_arg(optimizer->tensors), int_arg(optimizer->parameters.count),
              whole_arg(optimizer->sums), whole_arg(optimizer->plans), whole_arg(optimizer->step)));
  if (optimizer->options.max_update_norm > 0) {
    run_rule(optimizer, &settings, "measure_directions");
    launch(ctx, KERNEL("step_plan", "plan_update_limit"), in_groups(1),
           ARGS(float_arg(optimizer->options.max_update_norm), whole_arg(optimizer->sums),
                int_arg(optimizer->chunk_count), whole_arg(optimizer->step)));
  }
  run_rule(optimizer, &settings, "update");
  mark_updated(optimizer->params);
  cleat_params_discard_gradients(optimizer->params);
  /* A driver may hold work back, while the host turns to the next batch. */
  return queue_flush(ctx);
}
