/** P(X > 0.5) for X ~ Beta(a + 1, b + 1): how likely the answer with a votes really leads the one with b. */
export function betaConfidence(a: number, b: number): number {
  // It is a binomial tail. Past a thousand votes the first term underflows, so the terms are kept as logs.
  const trials = a + b + 1;
  const inLogs = trials > 1000;
  let term = inLogs ? -trials * Math.LN2 : 2 ** -trials;
  let tail = 0;
  for (let j = 0; j <= b; j++) {
    tail += inLogs ? Math.exp(term) : term;
    term = inLogs ? term + Math.log((trials - j) / (j + 1)) : (term * (trials - j)) / (j + 1);
  }
  return 1 - tail;
}

/** The fewest further votes for the leader that reach the threshold, or `most` if that many do not. */
export function votesNeeded(a: number, b: number, threshold: number, most: number): number {
  let more = 0;
  while (more < most && (a + more === 0 || betaConfidence(a + more, b) < threshold)) more++;
  return more;
}
