/** Decides which started branches get a slot, and so a place in each batch, and which wait for one. */
import type { EngineLimits } from "./backend.js";
import type { GrammarState } from "./grammar-state.js";
import { commonLength, type KvCache, type KvSequence } from "./kv-cache.js";
import type { Start } from "./protocol.js";

/** A started branch. `tokens` and `position` grow as it draws. */
export interface Job extends Start {
  slot?: Slot | undefined;
  grammar?: GrammarState | undefined;
  /** How many of its tokens were cached when it first got a slot. */
  reused?: number;
  /** It has missed a step, so its siblings no longer wait for it. */
  behind?: boolean;
}

/** Jobs of one question whose tokens are identical: one sequence and one row of logits serve them all. */
export interface Slot {
  question: EngineQuestion;
  sequence: KvSequence;
  jobs: [Job, ...Job[]];
}

export interface EngineQuestion {
  /** In launch order. */
  jobs: Set<Job>;
  /** Oldest first. */
  slots: Slot[];
  /** The layer at which its forward passes stop, if they need only hidden states. */
  lastLayer?: number | undefined;
  /** It was next in line and did not fit, so it goes before other questions with as many slots. */
  blocked: boolean;
}

/** A question's jobs that have no slot, in launch order. */
interface WaitingJobs {
  question: EngineQuestion;
  jobs: Job[];
}

/** Free cells that each slot should have before one more is admitted, so that evictions are rare. */
const HEADROOM = 24;

export const tokensOf = (slot: Slot): number[] => slot.jobs[0].tokens;
/** Tokens still to be decoded: more than one during prefill, and exactly one when the slot is ready to sample. */
export const uncached = (slot: Slot): number => tokensOf(slot).length - slot.sequence.tokens.length;

function sameTokens(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.at(-1) === b.at(-1) && commonLength(a, b) === a.length;
}

export class SlotPool {
  private readonly all = new Set<Slot>();
  /** The question that is first in line and does not fit, and the slots that were running when it became so. */
  private refused: { question: EngineQuestion; waitsFor: Slot[] } | undefined;
  evictions = 0;

  constructor(
    private readonly cache: KvCache,
    private readonly limits: EngineLimits,
  ) {}

  /** Gives slots one at a time to the question that has fewest, evicting from the one that has most if need be. */
  admit(questions: readonly EngineQuestion[]): void {
    const waiting = questions.map((question) => ({ question, jobs: [...question.jobs].filter((job) => !job.slot) }));
    for (;;) {
      const next = waiting
        .filter(({ jobs }) => jobs.length > 0)
        .sort(({ question: a }, { question: b }) => a.slots.length - b.slots.length || +b.blocked - +a.blocked)[0];
      if (!next) return;
      if (this.admitNext(next)) continue;
      if ((this.busiest()?.slots.length ?? 0) < next.question.slots.length + 2) {
        this.backfill(next.question, waiting);
        break;
      }
      this.evictOne();
    }
    for (const { question, jobs } of waiting) for (const job of jobs) if (!this.join(question, job)) job.behind = true;
  }

  /** Takes the job off its slot. With `keep`, its tokens stay cached until the room is needed. */
  leave(job: Job, keep: boolean): void {
    const { slot } = job;
    if (!slot) return;
    if (keep) this.cache.retain(slot.sequence, job.branch);
    job.slot = undefined;
    if (slot.jobs.length > 1) {
      slot.jobs.splice(slot.jobs.indexOf(job), 1);
      return;
    }
    this.all.delete(slot);
    slot.question.slots.splice(slot.question.slots.indexOf(slot), 1);
    this.cache.markIdle(slot.sequence);
  }

  /** Evicts the newest slot of the question that has most. Its jobs wait, and any cells they lose are recomputed. */
  evictOne(): void {
    const slot = this.busiest()?.slots.at(-1) as Slot;
    for (const job of [...slot.jobs]) {
      job.behind = true;
      this.leave(job, true);
    }
    this.evictions++;
  }

  /**
   * A long reply can keep `question` out for minutes, so shorter jobs pass it meanwhile. They stop once the slots that
   * first kept it out have ended, or a steady stream of them would keep it out for ever.
   */
  private backfill(question: EngineQuestion, waiting: readonly WaitingJobs[]): void {
    if (this.refused?.question !== question) this.refused = { question, waitsFor: [...this.all] };
    if (!this.refused.waitsFor.some((slot) => this.all.has(slot))) return;
    // A question with more slots would have its new one taken back at the next step.
    const equals = waiting.filter(
      (other) =>
        other.jobs.length > 0 && other.question !== question && other.question.slots.length === question.slots.length,
    );
    const length = ({ jobs }: WaitingJobs): number => (jobs[0] as Job).tokens.length;
    for (const queue of equals.sort((a, b) => length(a) - length(b))) {
      // An evicted reply needs room to grow as much again, or it would soon be evicted and recomputed once more.
      const { tokens, promptLength } = queue.jobs[0] as Job;
      if (!this.admitNext(queue, tokens.length - promptLength)) return;
    }
  }

  private admitNext({ question, jobs }: WaitingJobs, extraCells = 0): boolean {
    const job = jobs[0] as Job;
    if (!this.join(question, job) && !this.open(question, job, extraCells)) return false;
    if (this.refused?.question === question) this.refused = undefined;
    jobs.shift();
    return true;
  }

  private busiest(): EngineQuestion | undefined {
    let busiest: EngineQuestion | undefined;
    for (const { question } of this.all) if (question.slots.length >= (busiest?.slots.length ?? 0)) busiest = question;
    return busiest;
  }

  private join(question: EngineQuestion, job: Job): boolean {
    const identical = question.slots.find((slot) => sameTokens(tokensOf(slot), job.tokens));
    if (!identical) return false;
    identical.jobs.push(job);
    this.assign(job, identical, job.tokens.length);
    return true;
  }

  private open(question: EngineQuestion, job: Job, extraCells: number): boolean {
    if (this.all.size >= this.limits.slots) return false;
    question.blocked = !this.fits(job.tokens, extraCells);
    if (question.blocked) return false;
    const slot: Slot = { question, sequence: this.cache.acquire(job.tokens, job.promptLength), jobs: [job] };
    this.all.add(slot);
    question.slots.push(slot);
    this.assign(job, slot, slot.sequence.tokens.length);
    return true;
  }

  private fits(tokens: readonly number[], extraCells: number): boolean {
    if (this.all.size === 0) return true;
    const { source, length } = this.cache.longestPrefix(tokens);
    let needed = tokens.length - length + HEADROOM + extraCells;
    for (const slot of this.all) needed += uncached(slot) + HEADROOM;
    return needed <= this.cache.free || needed <= this.cache.reclaimable(source, length);
  }

  private assign(job: Job, slot: Slot, reused: number): void {
    job.slot = slot;
    job.reused ??= reused;
    this.cache.release(job.branch);
  }
}
