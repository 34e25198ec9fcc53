/** Splits the time that passes among the running jobs by their width, so that their seconds add up to the wall's. */
export class SharedTime {
  private running = 0;
  /** What a job of width 1 would have had if it had run all along, in milliseconds. */
  private share = 0;
  private updated = 0;

  /** Call the returned function once, when the job ends, for its seconds. */
  start(width = 1): () => number {
    const before = this.change(width);
    return () => (width * (this.change(-width) - before)) / 1000;
  }

  private change(width: number): number {
    const now = performance.now();
    if (this.running > 0) this.share += (now - this.updated) / this.running;
    this.updated = now;
    this.running += width;
    return this.share;
  }
}
