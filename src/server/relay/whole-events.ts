const ENDS = ["\n\n", "\r\n\r\n", "\r\r"];
const NOTHING: Buffer = Buffer.alloc(0);

/** Holds back the last, unfinished event of a stream, so that a keep-alive or an error never lands inside one. */
export class WholeEvents {
  private held = NOTHING;

  get rest(): Buffer {
    return this.held;
  }

  push(chunk: Uint8Array): Buffer {
    const all = Buffer.concat([this.held, chunk]);
    const ends = ENDS.map((end) => {
      const at = all.lastIndexOf(end);
      return at < 0 ? 0 : at + end.length;
    });
    const whole = Math.max(...ends);
    this.held = all.subarray(whole);
    return all.subarray(0, whole);
  }
}
