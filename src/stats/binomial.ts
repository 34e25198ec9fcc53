/** The exact binomial test of a rate of errors. */

/** The chance of at most `errors` in `trials`, if each is an error with the chance `rate`. */
export function binomialTail(errors: number, trials: number, rate: number): number {
  // In logarithms, as the first term underflows for many thousands of trials.
  let term = trials * Math.log1p(-rate);
  let total = 0;
  for (let count = 0; count <= Math.min(errors, trials); count++) {
    total += Math.exp(term);
    term += Math.log(((trials - count) / (count + 1)) * (rate / (1 - rate)));
  }
  return Math.min(1, total);
}

/** The most errors with which the test still shows the rate to be below `rate`, at that `risk`. -1 where none does. */
export function mostErrors(trials: number, rate: number, risk: number): number {
  let [passes, fails] = [-1, trials];
  while (fails - passes > 1) {
    const errors = Math.floor((passes + fails) / 2);
    if (binomialTail(errors, trials, rate) <= risk) passes = errors;
    else fails = errors;
  }
  return passes;
}

const MAX_TRIALS = 1e6;

/** About the fewest trials on which errors at the rate `seen` would pass. Infinity where no sensible number would. */
export function trialsToPass(seen: number, rate: number, risk: number): number {
  let trials = Math.ceil(Math.log(risk) / Math.log1p(-rate));
  while (trials <= MAX_TRIALS && binomialTail(Math.round(seen * trials), trials, rate) > risk) {
    trials = Math.ceil(1.05 * trials);
  }
  return trials <= MAX_TRIALS ? trials : Number.POSITIVE_INFINITY;
}
