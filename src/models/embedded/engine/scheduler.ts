/** Continuous batching: every step decodes one token for each running lane, plus a chunk of whatever is being read. */
import { deriveSeed, uniformAt } from "../../../support/random.js";
import { packState } from "../packed-state.js";
import {
  type BatchEntry,
  type Distribution,
  type EngineBackend,
  type EngineLens,
  type States,
  taggedTokens,
  tokenCount,
  unionOf,
} from "./backend.js";
import { CleanStart, chunkEnd } from "./clean-start.js";
import type { Guide } from "./guide.js";
import { commonLength, KvCache } from "./kv-cache.js";
import { type EngineQuestion, type Job, type Lane, Lanes, tokensOf, unread } from "./lanes.js";
import type { Command, Constraint, Drawn, EngineStats, Start } from "./protocol.js";
import { StepSignals } from "./step-signals.js";

const KEPT_PROMPTS = 4;
/** An index that no fork reaches. */
const SECOND_DRAWS = 2 ** 40;

interface Planned extends BatchEntry {
  lane: Lane;
}

function drawFor({ guide, sampling, seed, position }: Job, distribution: Distribution): number {
  const drawn = distribution.draw(sampling, uniformAt(seed, position));
  return guide?.correct(drawn, distribution, sampling, uniformAt(deriveSeed(seed, SECOND_DRAWS), position)) ?? drawn;
}

export class Scheduler {
  private readonly cache: KvCache;
  private readonly lanes: Lanes;
  private readonly cleanStart: CleanStart;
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
    private readonly guideFor?: (constraint: Constraint) => Guide,
  ) {
    this.cache = new KvCache(backend);
    this.lanes = new Lanes(this.cache, backend.limits);
    this.cleanStart = new CleanStart(this.cache, backend);
  }

  stats(): EngineStats {
    return {
      ...this.counts,
      evictions: this.lanes.evictions,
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
        this.cache.holdLike(command.branch, command.from);
        break;
      case "release":
        this.stop(command.branch, false);
        this.cache.letGo(command.branch);
        break;
      case "close":
        this.questions.delete(command.question);
        this.cache.keepPrompts(KEPT_PROMPTS + this.questions.size);
        break;
    }
  }

  /** Running branches go on, recomputed from their tokens. */
  emptyCache(): void {
    for (const job of this.jobs.values()) this.lanes.leave(job, false);
    for (const sequence of [...this.cache.sequences]) this.cache.remove(sequence);
  }

  step(ready: readonly number[], lens?: EngineLens, states?: States): Drawn[] {
    const wanted = new Set(ready);
    const questions = [...this.questions].filter(([id]) => wanted.has(id)).map(([, question]) => question);
    this.lanes.admit(questions);
    // A batch has one depth, so the depths take turns.
    const depths = [...new Set(questions.filter(({ lanes }) => lanes.length > 0).map(({ lastLayer }) => lastLayer))];
    const lastLayer = depths[this.counts.steps % depths.length];
    const batch = this.planWithinCache(questions.filter((question) => question.lastLayer === lastLayer));
    if (batch.length === 0) return [];

    const started = performance.now();
    this.backend.decode(batch, this.cache.free - tokenCount(batch), lastLayer);
    const decoded = performance.now();
    for (const entry of batch) this.record(entry, batch.length === 1 && this.cache.sequences.size === 1);
    const drawing = batch.filter(({ output }) => output).map(({ lane }) => lane);
    const drawn: Drawn[] = [];
    const signals = new StepSignals();
    const temperature = drawing[0]?.jobs[0].sampling.temperature ?? 1;
    let row = 0;
    for (const final of lastLayer === undefined
      ? this.backend.distributions(temperature)
      : drawing.map(() => undefined)) {
      const stateOf = ({ measures }: Job): string | undefined =>
        measures?.layers && states && packState(states.outputs(measures.layers, row));
      drawn.push(...this.sample(drawing[row] as Lane, final, signals, stateOf));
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
    const tokens = taggedTokens(command.tokens, lastLayer);
    if (this.questions.size === 0) this.cleanStart.prepare(tokens);
    const question = this.questions.get(command.question) ?? { jobs: new Set(), lanes: [], lastLayer, blocked: false };
    const guide = constraint && this.guideFor?.(constraint);
    if (guide) for (const token of tokens.slice(constraint?.from ?? promptLength)) guide.take(token);
    const job: Job = { ...command, tokens, guide };
    this.questions.set(command.question, question);
    this.jobs.set(job.branch, job);
    question.jobs.add(job);
  }

  private stop(branch: number, keep: boolean): void {
    const job = this.jobs.get(branch);
    if (!job) return;
    this.lanes.leave(job, keep);
    job.guide?.free();
    this.jobs.delete(branch);
    this.questions.get(job.question)?.jobs.delete(job);
  }

  private planWithinCache(questions: readonly EngineQuestion[]): Planned[] {
    for (;;) {
      const batch = [...this.planReading(questions), ...questions.flatMap((question) => this.planDrawing(question))];
      const needed = tokenCount(batch);
      while (this.cache.free < needed && this.cache.evictIdle());
      if (this.cache.free >= needed) return this.withReadingAhead(batch);
      this.lanes.evictOne();
    }
  }

  /** Given text need not wait for a draw. In long runs, its attention takes ggml's much quicker path for prompts. */
  private withReadingAhead(batch: Planned[]): Planned[] {
    const { cache, backend } = this;
    const ahead = ({ lane, output }: Planned): readonly number[] => {
      const [{ readsAhead, given = [], position }, twin] = lane.jobs;
      return output && readsAhead && !twin ? given.slice(position, -1).slice(0, backend.limits.ahead) : [];
    };
    const planned = tokenCount(batch);
    const wanted = batch.reduce((sum, entry) => sum + ahead(entry).length, 0);
    let room = Math.min(wanted, backend.limits.ahead - planned);
    if (room <= 0) return batch;
    while (cache.free < planned + room && cache.evictIdle());
    room = Math.min(room, cache.free - planned);
    return batch.flatMap((entry) => {
      const tokens = ahead(entry).slice(0, room);
      room -= tokens.length;
      return [entry, ...tokens.map((token, at) => ({ ...entry, position: entry.position + 1 + at, tokens: [token] }))];
    });
  }

  /** About one chunk a step, taken by the reading questions in turn. */
  private planReading(questions: readonly EngineQuestion[]): Planned[] {
    const readers = questions.map(({ lanes }) => lanes.filter((lane) => unread(lane) > 1)).filter((l) => l.length > 0);
    const first = this.counts.steps % Math.max(1, readers.length);
    const planned: Planned[] = [];
    let room = this.backend.limits.chunk;
    for (const lane of [...readers.slice(first), ...readers.slice(0, first)].flat()) {
      if (room <= 0) break;
      this.catchUp(lane);
      const tokens = tokensOf(lane);
      const position = lane.sequence.tokens.length;
      const othersReadIt = planned.some((other) => commonLength(tokensOf(other.lane), tokens) > position);
      if (unread(lane) === 1 || othersReadIt) continue;
      const chunk = tokens.slice(position, chunkEnd(tokens, position, this.backend));
      planned.push({ lane, sequence: lane.sequence.id, position, tokens: chunk, output: false });
      room -= chunk.length;
    }
    return planned;
  }

  /** Takes over what other lanes have read of the same prefix in the meantime. */
  private catchUp({ sequence, jobs: [job] }: Lane): void {
    const { donor, length } = this.cache.longestPrefix(job.tokens);
    const gained = length - sequence.tokens.length;
    if (!donor || gained <= 0) return;
    this.cache.adopt(sequence, donor, length);
    job.reused = Math.min(length, (job.reused ?? 0) + gained);
  }

  /** A question's lanes wait while a sibling reads, so that they advance together as its token clock says. */
  private planDrawing({ lanes }: EngineQuestion): Planned[] {
    if (lanes.some((lane) => unread(lane) > 1 && lane.jobs.some((job) => !job.behind))) return [];
    return lanes
      .filter((lane) => unread(lane) === 1)
      .map((lane) => {
        const { id, tokens } = lane.sequence;
        const layers = unionOf(lane.jobs.map(({ measures }) => (measures?.lens ? "all" : measures?.layers)));
        return { lane, sequence: id, position: tokens.length, tokens: tokensOf(lane).slice(-1), output: true, layers };
      });
  }

  private record({ lane, position, tokens, output }: Planned, alone: boolean): void {
    const { sequence } = lane;
    this.cache.record(sequence, tokens);
    this.counts.decodedTokens += tokens.length;
    if (alone && !output && (sequence.cleanCuts.at(-1) ?? 0) === position) {
      sequence.cleanCuts.push(sequence.tokens.length);
    }
  }

  /** Jobs that draw another token than the lane's first leave it, and get lanes of their own at the next step. */
  private sample(
    lane: Lane,
    distribution: Distribution | undefined,
    step: StepSignals,
    stateOf: (job: Job) => string | undefined,
  ): Drawn[] {
    const signalsOf = distribution && step.nextRow(distribution, tokensOf(lane).at(-1) as number);
    return [...lane.jobs].map((job) => {
      const token = job.given?.[job.position] ?? drawFor(job, distribution as Distribution);
      job.guide?.take(token);
      const signals = signalsOf?.(token, job) ?? {};
      job.position++;
      job.tokens.push(token);
      if (token !== tokensOf(lane).at(-1)) this.lanes.leave(job, true);
      return {
        branch: job.branch,
        question: job.question,
        token,
        signals,
        state: stateOf(job),
        reused: job.reused ?? 0,
      };
    });
  }
}
