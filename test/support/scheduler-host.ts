/** Plays the host's side of the engine protocol against a real scheduler on a fake backend. */
import assert from "node:assert/strict";
import type { PrefixStore } from "../../src/models/embedded/engine/prompt-cache.js";
import { Scheduler } from "../../src/models/embedded/engine/scheduler.js";
import { uniformAt } from "../../src/support/random.js";
import { distributionAfter, END_OF_TURN, FakeBackend, type FakeBackendOptions } from "./fake-backend.js";
import { PLAIN_SAMPLING } from "./runs.js";

export const tokensFrom = (first: number, count: number) => Array.from({ length: count }, (_, i) => 100 + first + i);

/** Two turns, as a system prompt and a question make. */
export const chatPrompt = (preamble: number[], question: number[]) => [
  ...preamble,
  END_OF_TURN,
  ...question,
  END_OF_TURN,
  98,
];

export interface HostBranch {
  id: number;
  question: number;
  tokens: number[];
  promptLength: number;
  seed: number;
  /** Draws still to make before it pauses. */
  wanted: number;
  drawn: { token: number; selfCertainty: number | undefined }[];
  /** What a model that reads this branch alone, from scratch, would have drawn. */
  expected: HostBranch["drawn"];
  reused?: number;
  /** It reads these, and does not draw. */
  given?: number[];
}

export class SchedulerHost {
  readonly backend: FakeBackend;
  readonly scheduler: Scheduler;
  /** Those not released. */
  readonly branches = new Map<number, HostBranch>();
  private nextId = 0;

  /** What every prompt would be without its user's text. */
  builtInTokens: number[] | undefined;

  constructor(options: FakeBackendOptions = {}, disk?: PrefixStore) {
    this.backend = new FakeBackend(options);
    this.scheduler = new Scheduler(this.backend, undefined, disk);
  }

  get running() {
    return [...this.branches.values()].filter(({ wanted }) => wanted > 0);
  }

  open(question: number, prompt: number[], seed = this.nextId) {
    return this.add({ question, tokens: [...prompt], promptLength: prompt.length, seed });
  }

  fork(parent: HostBranch) {
    const fork = this.add({ ...parent, tokens: [...parent.tokens], seed: this.nextId });
    this.scheduler.apply({ type: "fork", branch: fork.id, from: parent.id });
    return fork;
  }

  start(branch: HostBranch, draws: number) {
    const { id, question, tokens, promptLength, seed, drawn } = branch;
    Object.assign(branch, { wanted: draws, given: undefined });
    const settings = { sampling: PLAIN_SAMPLING, seed, position: drawn.length, builtInTokens: this.builtInTokens };
    this.scheduler.apply({ type: "start", branch: id, question, tokens: [...tokens], promptLength, ...settings });
    return branch;
  }

  read(question: number, prompt: number[], given: number[]) {
    const branch = Object.assign(this.open(question, prompt), { given, wanted: given.length });
    const { id, promptLength } = branch;
    const settings = { sampling: PLAIN_SAMPLING, seed: 0, position: 0, given, prefillsGiven: true };
    this.scheduler.apply({ type: "start", branch: id, question, tokens: [...prompt], promptLength, ...settings });
    return branch;
  }

  /** Starts `count` samples of a prompt, with the seeds 0 and up. */
  ask(question: number, prompt: number[], count: number, draws: number) {
    return Array.from({ length: count }, (_, seed) => this.start(this.open(question, prompt, seed), draws));
  }

  pause(branch: HostBranch) {
    branch.wanted = 0;
    this.scheduler.apply({ type: "pause", branch: branch.id });
  }

  release(branch: HostBranch) {
    this.branches.delete(branch.id);
    this.scheduler.apply({ type: "release", branch: branch.id });
  }

  close(question: number) {
    for (const branch of this.branches.values()) if (branch.question === question) this.release(branch);
    this.scheduler.apply({ type: "close", question });
  }

  step(ready = [...new Set(this.running.map(({ question }) => question))]) {
    const draws = this.scheduler.step(ready);
    const drawing = draws.map(({ branch }) => branch).filter((id) => !this.branches.get(id)?.given);
    assert.equal(new Set(drawing).size, drawing.length, "a branch drew twice in one step");
    for (const { branch: id, token, signals, reused } of draws) {
      const branch = this.branches.get(id);
      assert.ok(branch?.wanted && ready.includes(branch.question), "a branch drew that was not asked to");
      const alone = distributionAfter(branch.tokens, this.backend.options.variety);
      const uniform = uniformAt(branch.seed, branch.drawn.length);
      const due = branch.given?.[branch.drawn.length] ?? alone.draw(PLAIN_SAMPLING, uniform);
      branch.expected.push({ token: due, selfCertainty: alone.selfCertainty });
      branch.drawn.push({ token, selfCertainty: signals.selfCertainty });
      branch.tokens.push(token);
      branch.reused ??= reused;
      if (--branch.wanted === 0) this.pause(branch);
    }
    return draws;
  }

  /** Steps until nothing runs. A step that draws nothing must be reading, which cannot outlast the cache. */
  finish() {
    for (let idle = 0; this.running.length > 0; idle = this.step().length > 0 ? 0 : idle + 1) {
      assert.ok(idle < 500, "the scheduler has stalled");
    }
  }

  private add(fields: Pick<HostBranch, "question" | "tokens" | "promptLength" | "seed">) {
    const branch: HostBranch = { ...fields, id: this.nextId++, wanted: 0, drawn: [], expected: [] };
    this.branches.set(branch.id, branch);
    return branch;
  }
}
