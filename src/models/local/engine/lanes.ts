/** Decides which started branches hold a place in the cache, and which wait for one. */
import type { Limits } from "./backend.js";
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
  question: Question;
  sequence: Sequence;
  jobs: [Job, ...Job[]];
}

export interface Question {
  /** In launch order. */
  jobs: Set<Job>;
  /** Oldest first. */
  lanes: Lane[];
  /** It was next in line and did not fit, so it goes first among equals. */
  blocked: boolean;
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
  evictions = 0;

  constructor(
    private readonly cache: KvCache,
    private readonly limits: Limits,
  ) {}

  /** Gives places one at a time to the question that has fewest, taking them from the richest if need be. */
  admit(questions: readonly Question[]): void {
    const queues = questions.map((question) => ({ question, jobs: [...question.jobs].filter((job) => !job.lane) }));
    for (;;) {
      const next = queues
        .filter(({ jobs }) => jobs.length > 0)
        .sort(({ question: a }, { question: b }) => a.lanes.length - b.lanes.length || +b.blocked - +a.blocked)[0];
      if (!next) return;
      const { question, jobs } = next;
      if (this.join(question, jobs[0] as Job) || this.open(question, jobs[0] as Job)) jobs.shift();
      else if ((this.richest()?.lanes.length ?? 0) >= question.lanes.length + 2) this.evictOne();
      else break;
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

  private richest(): Question | undefined {
    let richest: Question | undefined;
    for (const { question } of this.all) if (question.lanes.length >= (richest?.lanes.length ?? 0)) richest = question;
    return richest;
  }

  private join(question: Question, job: Job): boolean {
    const twin = question.lanes.find((lane) => sameTokens(tokensOf(lane), job.tokens));
    if (!twin) return false;
    twin.jobs.push(job);
    this.seat(job, twin, job.tokens.length);
    return true;
  }

  private open(question: Question, job: Job): boolean {
    if (this.all.size >= this.limits.lanes) return false;
    question.blocked = !this.fits(job.tokens);
    if (question.blocked) return false;
    const lane: Lane = { question, sequence: this.cache.acquire(job.tokens, job.promptLength), jobs: [job] };
    this.all.add(lane);
    question.lanes.push(lane);
    this.seat(job, lane, lane.sequence.tokens.length);
    return true;
  }

  private fits(tokens: readonly number[]): boolean {
    if (this.all.size === 0) return true;
    const { donor, length } = this.cache.longestPrefix(tokens);
    let needed = tokens.length - length + HEADROOM;
    for (const lane of this.all) needed += unread(lane) + HEADROOM;
    return needed <= this.cache.free || needed <= this.cache.reclaimable(donor, length);
  }

  private seat(job: Job, lane: Lane, reused: number): void {
    job.lane = lane;
    job.reused ??= reused;
    this.cache.letGo(job.branch);
  }
}
