/** `serve --record`: keeps a random share of the requests that were answered. Nothing here can fail a request. */

import { errorCode } from "../../support/file-errors.js";
import { RECORD_DEFAULTS } from "../defaults.js";
import { lineOf, type RecordedRequest } from "./request-row.js";
import { TrafficFile } from "./traffic-file.js";

export interface RecordSettings {
  recordShare?: number | undefined;
  /** In MiB. */
  recordLimit?: number | undefined;
  log(line: string): void;
}

const LEFT_OUT =
  "Some requests are left out of the recording, since eval could not send them again: those with a file, an image's URL, a provider's own tool, a stored conversation or a prefill.";

export class TrafficRecorder {
  private hasLeftOut = false;

  private constructor(
    private readonly path: string,
    /** Undefined once it has stopped. */
    private file: TrafficFile | undefined,
    private readonly settings: RecordSettings,
  ) {}

  static async open(path: string, settings: RecordSettings): Promise<TrafficRecorder> {
    return new TrafficRecorder(path, await TrafficFile.open(path), settings);
  }

  /** `read` is called only for a request that is drawn, and may throw for one that cannot be translated. */
  add(read: () => RecordedRequest): void {
    const { recordShare = RECORD_DEFAULTS.share, recordLimit = RECORD_DEFAULTS.limit } = this.settings;
    const { file, path } = this;
    if (!file || Math.random() >= recordShare) return;
    const line = this.lineFor(read);
    if (line === undefined) return;
    try {
      if (file.bytes + Buffer.byteLength(line) < recordLimit * 2 ** 20) file.append(line);
      else this.stop(`${path} has reached --record-limit, ${recordLimit} MiB.`);
    } catch (error) {
      this.stop(`Cannot write to ${path} (${errorCode(error)}).`);
    }
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    file?.close();
  }

  private lineFor(read: () => RecordedRequest): string | undefined {
    try {
      const line = lineOf(read(), new Date());
      if (line !== undefined) return line;
    } catch {
      // Its message may quote the request, and so stays out of the log.
    }
    if (!this.hasLeftOut) this.settings.log(LEFT_OUT);
    this.hasLeftOut = true;
    return undefined;
  }

  /** For good: to go on with the requests that still fit would favour short ones. */
  private stop(reason: string): void {
    this.settings.log(`${reason} No more requests are recorded.`);
    this.close();
  }
}
