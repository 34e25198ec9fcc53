/** The tools that a correction calls on one question. */

import type { RunTool, ToolName } from "../runtime/tools.js";
import type { Situation } from "../strategies/definition.js";
import { partsOf } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { lastQuestion } from "../task/chat.js";
import { kindOfTask } from "../task/kind.js";
import { availableTools, openTools, type ToolContext } from "../tools/toolbox.js";
import type { Plan } from "./plan.js";

type Asking = Pick<Plan, "messages" | "format" | "strategy" | "code" | "session">;

const FIXES: Partial<Record<ToolName, string>> = {
  search: "has nothing to search. Give --corpus or --search, or put context paragraphs before the question",
  tests: "finds no Python function with examples in the question. Add one, or use verdict=self",
};

function subjectOf({ messages, format, code }: Asking): ToolContext {
  const { kind } = kindOfTask(format);
  const mayHoldContext = kind === "text" || kind === "choice";
  return { question: lastQuestion(messages), code, isCode: kind === "code", mayHoldContext };
}

/** For each part of the strategy that calls tools: those that it wants, and those of them that are not on offer. */
function toolNeedsOf(asking: Asking): { name: string; wanted: ToolName[]; lacking: ToolName[] }[] {
  const users = partsOf(asking.strategy).filter(({ definition }) => definition?.tools);
  if (users.length === 0) return [];
  const offered = availableTools(subjectOf(asking), asking.session);
  const situation: Situation = {
    ...kindOfTask(asking.format),
    offers: (what) => (what === "verifier" ? asking.session.verifier !== undefined : offered.includes(what)),
  };
  return users.map(({ definition, options }) => {
    const wanted = definition?.tools?.(options as never, situation) ?? [];
    return { name: definition?.name ?? "", wanted, lacking: wanted.filter((tool) => !offered.includes(tool)) };
  });
}

export const toolsWanted = (asking: Asking): ToolName[] => [
  ...new Set(toolNeedsOf(asking).flatMap(({ wanted }) => wanted)),
];

/** Why the strategy cannot run on this question, where it lacks a tool. */
export function missingTool(asking: Asking): string | undefined {
  const short = toolNeedsOf(asking).find(({ lacking }) => lacking.length > 0);
  return short && `${short.name} ${FIXES[short.lacking[0] as ToolName]}.`;
}

/** A method's tools are opened now, so that a fault comes before a token is spent. A user's function opens its own. */
export async function toolsFor(asking: Asking): Promise<Partial<Record<ToolName, RunTool>>> {
  const { strategy, session: options } = asking;
  if (strategy.definition && !strategy.drafter) return {};
  const subject = subjectOf(asking);
  const lack = missingTool(asking);
  if (lack) {
    const others = "rci, self-refine and cove need no tool.";
    const publicMessage = `${strategy.spec} finds nothing to search or to test for this question. ${others}`;
    throw new InputError("bad-question", `${lack} ${others}`, { publicMessage });
  }
  if (strategy.definition) return openTools(toolsWanted(asking), subject, options);
  const lazily = (name: ToolName): RunTool => {
    let opening: Promise<RunTool> | undefined;
    return async (input, signal) => {
      opening ??= openTools([name], subject, options).then((tools) => tools[name] as RunTool);
      return (await opening)(input, signal);
    };
  };
  return Object.fromEntries(availableTools(subject, options).map((name) => [name, lazily(name)]));
}
