/** How many line breaks `text` has from `start` up to `end`. */
export function countLineBreaks(text: string, start = 0, end = text.length): number {
  let count = 0;
  for (let index = start; index < end; index++) if (text.charCodeAt(index) === 0x0a) count++;
  return count;
}
