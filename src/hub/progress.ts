import type { FileProgress } from "./context.js";

const INTERVAL_MS = 50;

/** Passes on the first and last event of each step, and between them about as many as a progress bar can show. */
export function throttled(onProgress: (event: FileProgress) => void): (event: FileProgress) => void {
  let lastStep = "";
  let lastTime = 0;
  return (event) => {
    if (event.type === "fetch") return onProgress(event);
    const step = event.type === "download" ? `download ${event.file}` : event.stage;
    const now = performance.now();
    if (step === lastStep && event.done < event.total && now - lastTime < INTERVAL_MS) return;
    [lastStep, lastTime] = [step, now];
    onProgress(event);
  };
}
