import type { EvaluationEvent } from "../eval/option-rows.js";
import type { ProgressEvent } from "../runtime/events.js";
import { isDefaultModel, SMALLER_MODEL } from "../session/defaults.js";
import { formatBytes, whole } from "../support/format.js";
import { printable } from "../support/printable.js";
import { bar, formatDuration, shorten } from "./format.js";

const REDRAW_MS = 100;
const SMALL_FILE_BYTES = 5e6;
const BAR_WIDTH = 20;
const STAGES = {
  convert: "Converting",
  wait: "Waiting for another process that fetches this model",
};

type Stream = Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write">;

/** One line that redraws itself on a terminal. In a log, only slow work is reported, a line every tenth. */
export class Progress {
  private stage = "";
  private stageStart = { time: 0, done: 0 };
  private drawnAt = 0;
  private loggedTenths = -1;
  private running = 0;
  private strategy = "";
  private workStart: number | undefined;

  /** `items` names what a `progress` event counts. */
  constructor(
    private readonly stream: Stream = process.stderr,
    private readonly items = "questions",
  ) {}

  readonly onEvent = (event: ProgressEvent | EvaluationEvent): void => {
    switch (event.type) {
      case "fetch":
        this.announce(event);
        break;
      case "download":
        if (event.total > SMALL_FILE_BYTES) this.transfer(`Downloading ${shorten(printable(event.file), 24)}`, event);
        break;
      case "convert":
        this.transfer(STAGES[event.stage], event);
        break;
      case "load":
        this.draw(`Loading ${printable(event.model)}`, true);
        break;
      case "progress":
        this.questions(event);
        break;
      case "start":
        this.strategy = event.strategy;
        this.draw(`${event.strategy}: reading the prompt`, true);
        break;
      case "extend":
        this.running++;
        break;
      case "segment":
        if (event.tokens > 0) this.running--;
        break;
      case "token":
        this.draw(`${this.strategy}: ${whole(event.generatedTokens)} tokens, ${this.running} running`, false);
        break;
    }
  };

  clear(): void {
    if (this.stream.isTTY) this.stream.write("\r\x1b[K");
  }

  /** Unlike the bars, this stays on a terminal's screen. */
  private announce({ model, bytes }: Extract<ProgressEvent, { type: "fetch" }>): void {
    this.clear();
    this.stream.write(`Downloading ${formatBytes(bytes)} for ${printable(model)}. It is kept for later runs.\n`);
    if (!isDefaultModel(model)) return;
    this.stream.write(`For a smaller, weaker model, press Ctrl-C and use --model ${SMALLER_MODEL}\n`);
  }

  private transfer(stage: string, { done, total }: { done: number; total: number }): void {
    const isNew = stage !== this.stage;
    if (isNew) Object.assign(this, { stage, stageStart: { time: Date.now(), done }, loggedTenths: -1 });
    const share = total > 0 ? Math.min(1, done / total) : 0;
    const seconds = (Date.now() - this.stageStart.time) / 1000;
    const rate = (done - this.stageStart.done) / seconds;
    const left = seconds > 2 && rate > 0 && done < total ? `, ${Math.ceil((total - done) / rate)} s left` : "";
    const line =
      total > 0
        ? `${stage} ${bar(share, BAR_WIDTH)} ${Math.floor(share * 100)}% of ${formatBytes(total)}${left}`
        : stage;
    this.draw(line, isNew);
    this.log(line, share);
  }

  /** The time left is an estimate, from the questions that needed work. */
  private questions({ done, worked, total, generatedTokens }: Extract<EvaluationEvent, { type: "progress" }>): void {
    if (this.stage !== "questions") Object.assign(this, { stage: "questions", loggedTenths: 0 });
    if (generatedTokens + worked > 0) this.workStart ??= Date.now();
    const seconds = (Date.now() - (this.workStart ?? Date.now())) / 1000;
    const share = total > 0 ? done / total : 0;
    const tokens = generatedTokens > 0 ? `, ${whole(generatedTokens)} tokens` : "";
    const left =
      worked > 0 && seconds > 2 && done < total
        ? `, about ${formatDuration((seconds / worked) * (total - done))} left`
        : "";
    const line = `${bar(share, BAR_WIDTH)} ${whole(done)} of ${whole(total)} ${this.items}${tokens}${left}`;
    this.draw(line, false);
    if (seconds > 2) this.log(line, share);
  }

  private log(line: string, share: number): void {
    if (this.stream.isTTY || Math.floor(share * 10) <= this.loggedTenths) return;
    this.loggedTenths = Math.floor(share * 10);
    this.stream.write(`${line}\n`);
  }

  private draw(line: string, now: boolean): void {
    if (!this.stream.isTTY || (!now && Date.now() - this.drawnAt < REDRAW_MS)) return;
    this.drawnAt = Date.now();
    this.stream.write(`\r${shorten(line, (this.stream.columns || 80) - 1)}\x1b[K`);
  }
}
