/** Decides which started branches hold a place in the cache, and which wait for one. */
import type { EngineLimits } from "./backend.js";
import type { Guide } from "./guide.js";
import { commonLength, type KvCache, type Sequence } from "./kv-cache.js";
import type { Start } from "./protocol.js";

/** A started branch. `tokens` and `position` grow as it draws. */
export interface Job extends Start {
  lane?: Lane | undefined;
  guide?: Guide | undefined;
  /** Set at the first admission. */
  reused?: number;
  /** It has missed a step, so its siblings no longer wait for it. */
  behind?: boolean;
}

/** Jobs of one question whose tokens are identical: one sequence and one row of logits serve them all. */
export interface Lane {
  question: EngineQuestion;
  sequence: Sequence;
  jobs: [Job, ...Job[]];
}

export interface EngineQuestion {
  /** In launch order. */
  jobs: Set<Job>;
  /** Oldest first. */
  lanes: Lane[];
  /** Where its forward passes end early. */
  lastLayer?: number | undefined;
  /** It was next in line and did not fit, so it goes first among equals. */
  blocked: boolean;
}

/** A question's jobs that have no lane, in launch order. */
interface Queue {
  question: EngineQuestion;
  jobs: Job[];
}

/** Room to grow that each lane should have before one more is admitted, so that evictions are rare. */
const HEADROOM = 24;

export const tokensOf = (lane: Lane): number[] => lane.jobs[0].tokens;
export const unread = (lane: Lane): number => tokensOf(lane).length - lane.sequence.tokens.length;

function sameTokens(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.at(-1) === b.at(-1) && commonLength(a, b) === a.length;
}

export class Lanes {
  private readonly all = new Set<Lane>();
  /** The question that is first in line and does not fit, and the lanes that were running when it became so. */
  private refused: { question: EngineQuestion; waitsFor: Lane[] } | undefined;
  evictions = 0;

  constructor(
    private readonly cache: KvCache,
    private readonly limits: EngineLimits,
  ) {}

  /** Gives places one at a time to the question that has fewest, taking them from the richest if need be. */
  admit(questions: readonly EngineQuestion[]): void {
    const queues = questions.map((question) => ({ question, jobs: [...question.jobs].filter((job) => !job.lane) }));
    for (;;) {
      const next = queues
        .filter(({ jobs }) => jobs.length > 0)
        .sort(({ question: a }, { question: b }) => a.lanes.length - b.lanes.length || +b.blocked - +a.blocked)[0];
      if (!next) return;
      if (this.admitNext(next)) continue;
      if ((this.richest()?.lanes.length ?? 0) < next.question.lanes.length + 2) {
        this.backfill(next.question, queues);
        break;
      }
      this.evictOne();
    }
    for (const { question, jobs } of queues) for (const job of jobs) if (!this.join(question, job)) job.behind = true;
  }

  /** Takes the job off its lane. With `keep`, its tokens stay cached until the room is needed. */
  leave(job: Job, keep: boolean): void {
    const { lane } = job;
    if (!lane) return;
    if (keep) this.cache.hold(lane.sequence, job.branch);
    job.lane = undefined;
    if (lane.jobs.length > 1) {
      lane.jobs.splice(lane.jobs.indexOf(job), 1);
      return;
    }
    this.all.delete(lane);
    lane.question.lanes.splice(lane.question.lanes.indexOf(lane), 1);
    this.cache.rest(lane.sequence);
  }

  /** Sends the newest lane of the richest question back to wait. What it loses of its cache is recomputed later. */
  evictOne(): void {
    const lane = this.richest()?.lanes.at(-1) as Lane;
    for (const job of [...lane.jobs]) {
      job.behind = true;
      this.leave(job, true);
    }
    this.evictions++;
  }

  /**
   * A long reply can keep `question` out for minutes, so shorter jobs pass it meanwhile. They stop once the lanes that
   * first kept it out have ended, or a steady stream of them would keep it out for ever.
   */
  private backfill(question: EngineQuestion, queues: readonly Queue[]): void {
    if (this.refused?.question !== question) this.refused = { question, waitsFor: [...this.all] };
    if (!this.refused.waitsFor.some((lane) => this.all.has(lane))) return;
    // A question with more lanes would have its new one taken back at the next step.
    const equals = queues.filter(
      (other) =>
        other.jobs.length > 0 && other.question !== question && other.question.lanes.length === question.lanes.length,
    );
    const length = ({ jobs }: Queue): number => (jobs[0] as Job).tokens.length;
    for (const queue of equals.sort((a, b) => length(a) - length(b))) {
      // An evicted reply needs room to grow as much again, or it would soon be evicted and recomputed once more.
      const { tokens, promptLength } = queue.jobs[0] as Job;
      if (!this.admitNext(queue, tokens.length - promptLength)) return;
    }
  }

  private admitNext({ question, jobs }: Queue, spare = 0): boolean {
    const job = jobs[0] as Job;
    if (!this.join(question, job) && !this.open(question, job, spare)) return false;
    if (this.refused?.question === question) this.refused = undefined;
    jobs.shift();
    return true;
  }

  private richest(): EngineQuestion | undefined {
    let richest: EngineQuestion | undefined;
    for (const { question } of this.all) if (question.lanes.length >= (richest?.lanes.length ?? 0)) richest = question;
    return richest;
  }

  private join(question: EngineQuestion, job: Job): boolean {
    const twin = question.lanes.find((lane) => sameTokens(tokensOf(lane), job.tokens));
    if (!twin) return false;
    twin.jobs.push(job);
    this.seat(job, twin, job.tokens.length);
    return true;
  }

  private open(question: EngineQuestion, job: Job, spare: number): boolean {
    if (this.all.size >= this.limits.lanes) return false;
    question.blocked = !this.fits(job.tokens, spare);
    if (question.blocked) return false;
    const lane: Lane = { question, sequence: this.cache.acquire(job.tokens, job.promptLength), jobs: [job] };
    this.all.add(lane);
    question.lanes.push(lane);
    this.seat(job, lane, lane.sequence.tokens.length);
    return true;
  }

  private fits(tokens: readonly number[], spare: number): boolean {
    if (this.all.size === 0) return true;
    const { donor, length } = this.cache.longestPrefix(tokens);
    let needed = tokens.length - length + HEADROOM + spare;
    for (const lane of this.all) needed += unread(lane) + HEADROOM;
    return needed <= this.cache.free || needed <= this.cache.reclaimable(donor, length);
  }

  private seat(job: Job, lane: Lane, reused: number): void {
    job.lane = lane;
    job.reused ??= reused;
    this.cache.letGo(job.branch);
  }
}
