/** Continuous batching: every step decodes one token for each running slot, plus a chunk of prefill. */
import { deriveSeed, uniformAt } from "../../../support/random.js";
import { packState } from "../packed-state.js";
import {
  type BatchEntry,
  type Distribution,
  type EngineBackend,
  type EngineLens,
  type HiddenStates,
  tokenCount,
  unionOf,
  withLastLayerTag,
} from "./backend.js";
import type { GrammarState } from "./grammar-state.js";
import { commonLength, KvCache } from "./kv-cache.js";
import { chunkEnd, type PrefixStore, PromptCache } from "./prompt-cache.js";
import type { Command, Constraint, DrawnToken, EngineStats, Start } from "./protocol.js";
import { type EngineQuestion, type Job, type Slot, SlotPool, tokensOf, uncached } from "./slots.js";
import { StepSignals } from "./step-signals.js";

const MAX_IDLE_PROMPTS = 4;
/** Derives the seed of a grammar's second draws. Forks derive theirs from small indices, so none collides with it. */
const SECOND_DRAWS = 2 ** 40;

interface Planned extends BatchEntry {
  slot: Slot;
}

function drawFor({ grammar, sampling, seed, position }: Job, distribution: Distribution): number {
  const drawn = distribution.draw(sampling, uniformAt(seed, position));
  return (
    grammar?.constrain(drawn, distribution, sampling, uniformAt(deriveSeed(seed, SECOND_DRAWS), position)) ?? drawn
  );
}

function scoredFor({ measures, listed = [] }: Job, distribution: Distribution | undefined): DrawnToken["scored"] {
  if (!measures?.alternatives || !distribution) return undefined;
  const ids = new Set([...distribution.likeliest(measures.alternatives), ...listed]);
  return [...ids].map((id) => ({ id, logprob: distribution.logprob(id) }));
}

export class Scheduler {
  private readonly cache: KvCache;
  private readonly slots: SlotPool;
  private readonly promptCache: PromptCache;
  private readonly questions = new Map<number, EngineQuestion>();
  private readonly jobs = new Map<number, Job>();
  private readonly counts = {
    steps: 0,
    decodedTokens: 0,
    sampledTokens: 0,
    decodeSeconds: 0,
    sampleSeconds: 0,
    lensSeconds: 0,
  };

  constructor(
    private readonly backend: EngineBackend,
    private readonly grammarStateFor?: (constraint: Constraint) => GrammarState,
    disk?: PrefixStore,
  ) {
    this.cache = new KvCache(backend);
    this.slots = new SlotPool(this.cache, backend.limits);
    this.promptCache = new PromptCache(this.cache, backend, disk);
  }

  stats(): EngineStats {
    return {
      ...this.counts,
      evictions: this.slots.evictions,
      openBranches: this.jobs.size + this.cache.pausedBranches,
    };
  }

  apply(command: Command): void {
    switch (command.type) {
      case "start":
        this.start(command);
        break;
      case "pause":
        this.stop(command.branch, true);
        break;
      case "fork":
        this.cache.retainLike(command.branch, command.from);
        break;
      case "release":
        this.stop(command.branch, false);
        this.cache.release(command.branch);
        break;
      case "close":
        this.questions.delete(command.question);
        this.cache.keepPrompts(MAX_IDLE_PROMPTS + this.questions.size);
        break;
    }
  }

  /** Running branches go on, recomputed from their tokens. */
  emptyCache(): void {
    for (const job of this.jobs.values()) this.slots.leave(job, false);
    for (const sequence of [...this.cache.sequences]) this.cache.remove(sequence);
  }

  step(ready: readonly number[], lens?: EngineLens, states?: HiddenStates): DrawnToken[] {
    const wanted = new Set(ready);
    const questions = [...this.questions].filter(([id]) => wanted.has(id)).map(([, question]) => question);
    this.slots.admit(questions);
    // A batch stops at one layer, so questions that need different last layers take turns.
    const depths = [...new Set(questions.filter(({ slots }) => slots.length > 0).map(({ lastLayer }) => lastLayer))];
    const lastLayer = depths[this.counts.steps % depths.length];
    const batch = this.planWithinCache(questions.filter((question) => question.lastLayer === lastLayer));
    if (batch.length === 0) return [];

    const started = performance.now();
    this.backend.decode(batch, this.cache.free - tokenCount(batch), lastLayer);
    const decoded = performance.now();
    for (const entry of batch) this.record(entry, batch.length === 1 && this.cache.sequences.size === 1);
    const drawing = batch.filter(({ output }) => output).map(({ slot }) => slot);
    const drawn: DrawnToken[] = [];
    const signals = new StepSignals();
    const temperature = drawing[0]?.jobs[0].sampling.temperature ?? 1;
    let row = 0;
    for (const final of lastLayer === undefined
      ? this.backend.distributions(temperature)
      : drawing.map(() => undefined)) {
      const stateOf = ({ measures }: Job): string | undefined =>
        measures?.layers && states && packState(states.outputs(measures.layers, row));
      drawn.push(...this.sample(drawing[row] as Slot, final, signals, stateOf));
      row++;
    }
    const sampled = performance.now();
    if (lens) signals.addDepths(lens);
    this.counts.steps++;
    this.counts.sampledTokens += drawn.length;
    this.counts.decodeSeconds += (decoded - started) / 1000;
    this.counts.sampleSeconds += (sampled - decoded) / 1000;
    this.counts.lensSeconds += (performance.now() - sampled) / 1000;
    return drawn;
  }

  private start(command: Start): void {
    const { constraint, promptLength, measures } = command;
    const lastLayer = measures?.statesOnly && measures.layers ? Math.max(...measures.layers) : undefined;
    const tokens = withLastLayerTag(command.tokens, lastLayer);
    if (this.questions.size === 0) this.promptCache.prepare({ ...command, tokens });
    const question = this.questions.get(command.question) ?? { jobs: new Set(), slots: [], lastLayer, blocked: false };
    const grammar = constraint && this.grammarStateFor?.(constraint);
    if (grammar) for (const token of tokens.slice(constraint?.from ?? promptLength)) grammar.accept(token);
    const job: Job = { ...command, tokens, grammar };
    this.questions.set(command.question, question);
    this.jobs.set(job.branch, job);
    question.jobs.add(job);
  }

  private stop(branch: number, keep: boolean): void {
    const job = this.jobs.get(branch);
    if (!job) return;
    this.slots.leave(job, keep);
    job.grammar?.free();
    this.jobs.delete(branch);
    this.questions.get(job.question)?.jobs.delete(job);
  }

  private planWithinCache(questions: readonly EngineQuestion[]): Planned[] {
    for (;;) {
      const batch = [...this.planPrefill(questions), ...questions.flatMap((question) => this.planDecode(question))];
      const needed = tokenCount(batch);
      while (this.cache.free < needed && this.cache.evictIdle());
      if (this.cache.free >= needed) return this.withGivenTokens(batch);
      this.slots.evictOne();
    }
  }

  /** Fills the batch with given tokens, which need not wait for a draw. ggml's attention is quicker on long runs. */
  private withGivenTokens(batch: Planned[]): Planned[] {
    const { cache, backend } = this;
    const givenFor = ({ slot, output }: Planned): readonly number[] => {
      const [{ prefillsGiven, given = [], position }, sibling] = slot.jobs;
      return output && prefillsGiven && !sibling ? given.slice(position, -1).slice(0, backend.limits.givenBatch) : [];
    };
    const planned = tokenCount(batch);
    const wanted = batch.reduce((sum, entry) => sum + givenFor(entry).length, 0);
    let room = Math.min(wanted, backend.limits.givenBatch - planned);
    if (room <= 0) return batch;
    while (cache.free < planned + room && cache.evictIdle());
    room = Math.min(room, cache.free - planned);
    return batch.flatMap((entry) => {
      const tokens = givenFor(entry).slice(0, room);
      room -= tokens.length;
      return [entry, ...tokens.map((token, at) => ({ ...entry, position: entry.position + 1 + at, tokens: [token] }))];
    });
  }

  /** About one chunk a step, shared in turn among the questions that are prefilling. */
  private planPrefill(questions: readonly EngineQuestion[]): Planned[] {
    const prefilling = questions
      .map(({ slots }) => slots.filter((slot) => uncached(slot) > 1))
      .filter((l) => l.length > 0);
    const first = this.counts.steps % Math.max(1, prefilling.length);
    const planned: Planned[] = [];
    let room = this.backend.limits.chunk;
    for (const slot of [...prefilling.slice(first), ...prefilling.slice(0, first)].flat()) {
      if (room <= 0) break;
      this.catchUp(slot);
      const tokens = tokensOf(slot);
      const position = slot.sequence.tokens.length;
      const inAnotherChunk = planned.some((other) => commonLength(tokensOf(other.slot), tokens) > position);
      if (uncached(slot) === 1 || inAnotherChunk) continue;
      const chunk = tokens.slice(position, chunkEnd(tokens, position, this.backend));
      planned.push({ slot, sequence: slot.sequence.id, position, tokens: chunk, output: false });
      room -= chunk.length;
    }
    return planned;
  }

  /** Reuses whatever other slots have prefilled of the same prefix in the meantime. */
  private catchUp({ sequence, jobs: [job] }: Slot): void {
    const { source, length } = this.cache.longestPrefix(job.tokens);
    const gained = length - sequence.tokens.length;
    if (!source || gained <= 0) return;
    this.cache.copyPrefix(sequence, source, length);
    job.reused = Math.min(length, (job.reused ?? 0) + gained);
  }

  /** A question's slots wait while one of them prefills, so that its branches advance in step. */
  private planDecode({ slots }: EngineQuestion): Planned[] {
    if (slots.some((slot) => uncached(slot) > 1 && slot.jobs.some((job) => !job.behind))) return [];
    return slots
      .filter((slot) => uncached(slot) === 1)
      .map((slot) => {
        const { id, tokens } = slot.sequence;
        const layers = unionOf(slot.jobs.map(({ measures }) => (measures?.lens ? "all" : measures?.layers)));
        return { slot, sequence: id, position: tokens.length, tokens: tokensOf(slot).slice(-1), output: true, layers };
      });
  }

  private record({ slot, position, tokens, output }: Planned, alone: boolean): void {
    const { sequence } = slot;
    this.cache.record(sequence, tokens);
    this.counts.decodedTokens += tokens.length;
    if (alone && !output && (sequence.exactChunkEnds.at(-1) ?? 0) === position) {
      this.promptCache.addExactChunk(sequence, slot.jobs[0]);
    }
  }

  /** Jobs that draw another token than the slot's first leave it, and get slots of their own at the next step. */
  private sample(
    slot: Slot,
    distribution: Distribution | undefined,
    step: StepSignals,
    stateOf: (job: Job) => string | undefined,
  ): DrawnToken[] {
    const signalsOf = distribution && step.nextRow(distribution, tokensOf(slot).at(-1) as number);
    return [...slot.jobs].map((job) => {
      const token = job.given?.[job.position] ?? drawFor(job, distribution as Distribution);
      job.grammar?.accept(token);
      const signals = signalsOf?.(token, job) ?? {};
      job.position++;
      job.tokens.push(token);
      if (token !== tokensOf(slot).at(-1)) this.slots.leave(job, true);
      return {
        branch: job.branch,
        question: job.question,
        token,
        signals,
        state: stateOf(job),
        scored: scoredFor(job, distribution),
        reused: job.reused ?? 0,
      };
    });
  }
}
