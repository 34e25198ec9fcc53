import { type Context, createContext, Script } from "node:vm";

let timer: { context: Context; script: Script } | undefined;

/** Throws when the work takes longer. Only a script's timeout can interrupt a regular expression. */
export function inTime<Value>(seconds: number, work: () => Value): Value {
  timer ??= { context: createContext(), script: new Script("work()") };
  timer.context.work = work;
  return timer.script.runInContext(timer.context, { timeout: seconds * 1000 });
}
