import { InputError } from "../support/errors.js";
import { errorCode } from "../support/file-errors.js";
import { cannotWrite } from "./journal.js";
import { withLock } from "./lock.js";

/** Runs `work` unless another process is writing `what`. A dead writer's lock is taken over. */
export async function asSoleWriter<Value>(
  lock: { folder: string; name: string },
  what: string,
  signal: AbortSignal | undefined,
  work: () => Promise<Value>,
): Promise<Value> {
  const onLiveRival = (): never => {
    throw new InputError("bad-option", `Another thinkfold is writing ${what}. Wait for it, or choose another --out.`);
  };
  let began = false;
  const begin = (): Promise<Value> => {
    began = true;
    return work();
  };
  try {
    return await withLock({ ...lock, onLiveRival }, { signal }, begin);
  } catch (error) {
    if (began || !(error instanceof Error && "syscall" in error)) throw error;
    if (!["EEXIST", "ENOTDIR"].includes(String(errorCode(error)))) throw cannotWrite(lock.folder, error);
    throw new InputError("bad-option", `${lock.folder} is a file, or lies in one. Give --out a folder.`);
  }
}
