import { ScriptedModel } from "../../src/models/scripted.js";
import { handleFor } from "../../src/session/handles.js";
import { UpstreamError } from "../../src/support/errors.js";
import { uniformAt } from "../../src/support/random.js";

/**
 * A model whose forks part ways. For every request, `write` is given the steps so far, the request's number and a
 * draw from its seed, and returns the rest of the reply; null loses the sample. When cued, it answers 0.
 */
export function branchingModel(write) {
  const requests = [];
  let rest = "";
  const scripted = new ScriptedModel(() => rest.match(/\n\n|[^\S\n]*\S+|\s/g) ?? []);
  const branching = (track) => {
    const [generate, fork] = [track.generate.bind(track), track.fork.bind(track)];
    track.fork = () => branching(fork());
    track.generate = (request, listener) => {
      const { text } = track;
      const turn = { steps: text.split("\n\n").slice(0, -1), call: requests.length };
      requests.push({ ...request, text });
      rest = text.endsWith("is:") ? " 0" : write({ ...turn, draw: uniformAt(request.seed, request.position) });
      if (rest === null) return listener.lose(new UpstreamError(500, "The server is down."));
      track.coming = undefined;
      generate(request, listener);
    };
    return track;
  };
  const connect = async () => {
    const connection = await scripted.connect();
    return { ...connection, open: (prompt) => branching(connection.open(prompt)) };
  };
  return handleFor({ connect }, { name: "branching", requests, spent: () => scripted.generatedTokens });
}
