/** Runs in the page. The buttons stay hidden until it does, as they need it. */
export const DOWNLOAD_SCRIPT = `
{
  const PNG_SCALE = 2;
  // The largest canvas that a phone will draw.
  const MAX_PIXELS = 4096 * 4096;
  const MAX_SIDE = 16384;

  const unpacked = async (packed, type) => {
    const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Blob([await new Response(stream).arrayBuffer()], { type });
  };

  const pngOf = async (svg) => {
    const image = new Image();
    image.src = URL.createObjectURL(svg);
    await image.decode();
    const { width, height } = image;
    const scale = Math.min(PNG_SCALE, Math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / Math.max(width, height));
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [width * scale, height * scale];
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    return new Promise((resolve) => canvas.toBlob(resolve));
  };

  const FILES = {
    svg: ({ svg }) => unpacked(svg, "image/svg+xml"),
    png: (data) => FILES.svg(data).then(pngOf),
    csv: ({ csv }) => unpacked(csv, "text/csv"),
  };

  const download = async (data, type) => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await FILES[type](data));
    link.download = data.name + "." + type;
    link.click();
    // A browser may first ask where to save it.
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };

  for (const group of document.querySelectorAll(".downloads")) {
    const status = group.querySelector("[role=status]");
    for (const button of group.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        status.textContent = "";
        download(group.dataset, button.value).catch(() => {
          status.textContent = "This browser could not make the " + button.textContent + ". Try another format or browser.";
        });
      });
    }
    group.hidden = false;
  }
}
`;
