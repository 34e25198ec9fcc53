export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const row = (label, value) => console.log(`${label.padEnd(52)}${value}`);

/** A missed target fails the run. */
export function target(label, value, limit, met) {
  row(label, `${value}; target ${limit}: ${met ? "met" : "MISSED"}`);
  if (!met) process.exitCode = 1;
}
