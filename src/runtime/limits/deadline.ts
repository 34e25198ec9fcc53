/** Reading a cue and writing a short answer after it takes about this many steps. */
const STEPS_FOR_AN_ANSWER = 16;

/** A time limit that ends the reasoning early enough for forced answers to be written within it. */
export class Deadline {
  private readonly end: number;
  private readonly span: number;
  private stepMs = 0;
  private closing = false;

  /** A long answer's length is unknown, so a quarter of the time is kept for it. */
  constructor(
    seconds: number,
    private readonly shortAnswers: boolean,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.span = seconds * 1000;
    this.end = now() + this.span;
  }

  /** Times a step that makes tokens; one that only reads a prompt says nothing about the next. */
  async time(step: () => Promise<boolean>): Promise<void> {
    const started = this.now();
    if (!(await step())) return;
    const took = this.now() - started;
    this.stepMs = this.stepMs === 0 ? took : (3 * this.stepMs + took) / 4;
  }

  get leftMs(): number {
    return Math.max(0, this.end - this.now());
  }

  /** Whether one more step of reasoning, or of a forced answer, fits. */
  allows(forAnswer: boolean): boolean {
    const left = this.end - this.now();
    const kept = this.shortAnswers ? Math.min(this.span / 2, STEPS_FOR_AN_ANSWER * this.stepMs) : this.span / 4;
    this.closing ||= left <= kept;
    return forAnswer ? left > 0 : !this.closing;
  }
}
