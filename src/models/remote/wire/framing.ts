/** Cuts a response's bytes into JSON events, wherever the network happened to cut them. */
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";

export interface Framing {
  feed(chunk: Buffer): void;
  end(): void;
}

/** Server-sent events, JSON lines, or one JSON value from a server that does not stream. */
export function framingFor(contentType: string, usual: "events" | "lines", onEvent: (data: string) => void): Framing {
  const decoder = new StringDecoder("utf8");
  if (usual === "events" && !contentType.includes("json")) {
    const parser = createParser({ onEvent: ({ data }) => onEvent(data) });
    return { feed: (chunk) => parser.feed(decoder.write(chunk)), end: () => parser.feed("\n\n") };
  }
  let rest = "";
  const pass = (line: string): void => {
    if (line.trim() !== "") onEvent(line);
  };
  return {
    feed(chunk) {
      const text = decoder.write(chunk);
      rest += text;
      if (usual !== "lines" || !text.includes("\n")) return;
      const lines = rest.split("\n");
      rest = lines.pop() as string;
      lines.forEach(pass);
    },
    end: () => pass(rest),
  };
}
