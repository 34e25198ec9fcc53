/** Splits the time that passes evenly among the jobs that are running, so that their seconds add up to the wall's. */
export class SharedTime {
  private running = 0;
  /** What a job would have had if it had run all along, in milliseconds. */
  private share = 0;
  private updated = 0;

  /** Call the returned function once, when the job ends, for its seconds. */
  start(): () => number {
    const before = this.change(1);
    return () => (this.change(-1) - before) / 1000;
  }

  private change(jobs: number): number {
    const now = performance.now();
    if (this.running > 0) this.share += (now - this.updated) / this.running;
    this.updated = now;
    this.running += jobs;
    return this.share;
  }
}
