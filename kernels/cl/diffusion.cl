/* A diffusion model's reverse step. */
#include "common.cl"
#include "functions.cl"
#include "beta_terms.h"

KERNEL diffusion_step(IN(float, x), IN(float, mu_coeff), IN(float, beta_coeff), IN(beta_terms, betas),
                      float coeff_scale, OUT(float, mu), OUT(float, sigma), int rows, int length) {
  SEEK(x), SEEK(mu_coeff), SEEK(beta_coeff), SEEK(mu), SEEK(sigma);
  FOR_ROWS(row, rows, length)
    FOR_ROW(j, row, length) {
      const int i = row * length + j;
      const int n = length - j;
      store(load(x + i, n) * betas[row].kept + load(mu_coeff + i, n) * betas[row].added, mu + i, n);
      store(sqrt(logistic(load(beta_coeff + i, n) * coeff_scale + betas[row].log_odds)), sigma + i, n);
    }
}

KERNEL diffusion_step_backward(IN(float, beta_coeff), IN(beta_terms, betas), float coeff_scale, IN(float, dmu),
                               IN(float, dsigma), SINK(dx), SINK(dmu_coeff), SINK(dbeta_coeff), int rows, int length) {
  SEEK(beta_coeff), SEEK(dmu), SEEK(dsigma), SEEK(dx), SEEK(dmu_coeff), SEEK(dbeta_coeff);
  FOR_ROWS(row, rows, length)
    FOR_ROW(j, row, length) {
      const int i = row * length + j;
      const int n = length - j;
      const floatv to_mu = HAS(dmu) ? load(dmu + i, n) : 0.0f;
      const floatv to_sigma = HAS(dsigma) ? load(dsigma + i, n) : 0.0f;
      const floatv logit = load(beta_coeff + i, n) * coeff_scale + betas[row].log_odds;
      if (HAS(dx)) SINK_STORE(to_mu * betas[row].kept, dx, i, n);
      if (HAS(dmu_coeff)) SINK_STORE(to_mu * betas[row].added, dmu_coeff, i, n);
      if (HAS(dbeta_coeff))
        SINK_STORE(to_sigma * sqrt(logistic(logit)) * logistic(-logit) * 0.5f * coeff_scale, dbeta_coeff, i, n);
    }
}
