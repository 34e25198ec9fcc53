// `--help` loads this file, so it imports nothing.

export const SELECTIONS = ["active", "diverse", "random", "all"] as const;
export type Selection = (typeof SELECTIONS)[number];

export const TRAINING_DEFAULTS = {
  samples: 8,
  holdout: 0.2,
  heads: 32,
  diversity: 0.25,
  deltaPred: 0.95,
  deltaStd: 0.005,
  randomShare: 0.1,
  seeds: 5,
  seed: 0,
};

/** The budget of a labeller that spends tokens, when none is stated. */
export const DEFAULT_LABELS = "50%";
