// `--help` loads this file, so it imports nothing.
export const MATCH_DEFAULTS = { tolerance: 0.05, risk: 0.1 } as const;
