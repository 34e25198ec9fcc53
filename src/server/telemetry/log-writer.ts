import type { Writable } from "node:stream";
import type { LogEntry } from "./request-log.js";

const MAX_UNREAD_CHARACTERS = 2 ** 22;

/**
 * A write is dear, so the requests that end in one turn of the event loop share one. Node keeps whatever a pipe's
 * reader has not taken, so past a limit entries are dropped, and counted.
 */
export function logWriter(stream: Writable, maxUnread = MAX_UNREAD_CHARACTERS): (entry: LogEntry) => void {
  let unwritten = "";
  let dropped = 0;
  const flush = (): void => {
    stream.write(unwritten);
    unwritten = "";
  };
  return (entry) => {
    if (stream.writableLength > maxUnread) {
      dropped++;
      return;
    }
    if (unwritten === "") setImmediate(flush);
    if (dropped > 0) unwritten += `thinkfold: The log was not read in time. Lines dropped: ${dropped}.\n`;
    dropped = 0;
    unwritten += `${JSON.stringify(entry)}\n`;
  };
}
