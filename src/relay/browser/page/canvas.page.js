// Runs in a blank tab, so the page's own styles and policies play no part.

const COLOURS = ["#d6006e", "#0050d0", "#00753a", "#9a3d00", "#6a1bd0"];
const TAG_HEIGHT = 18;

async function drawOnCanvas(png, scale) {
  const bytes = Uint8Array.from(atob(png), (char) => char.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(bitmap.width * scale));
  canvas.height = Math.max(1, Math.round(bitmap.height * scale));
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas;
}

const toBase64 = (canvas, type) => canvas.toDataURL(type, 0.8).split(",")[1];

globalThis.asJpeg = async (png, scale) => toBase64(await drawOnCanvas(png, scale), "image/jpeg");

globalThis.drawLabels = async (png, labels) => {
  const canvas = await drawOnCanvas(png, 1);
  const context = canvas.getContext("2d");
  Object.assign(context, { font: "bold 13px sans-serif", lineWidth: 2, textBaseline: "middle" });
  for (const { id, x, y, width, height } of labels) {
    context.strokeStyle = COLOURS[id % COLOURS.length];
    context.strokeRect(x, y, width, height);
  }

  const tags = [];
  for (const { id, x, y } of labels) {
    const width = context.measureText(id).width + 8;
    // Above its box where there is room, and beside any tag that is there already.
    const tag = { x: Math.max(0, Math.min(x - 1, canvas.width - width)), y: Math.max(0, y - TAG_HEIGHT), width };
    const isInTheWay = (other) =>
      Math.abs(other.y - tag.y) < TAG_HEIGHT && tag.x < other.x + other.width && other.x < tag.x + width;
    while (tags.some(isInTheWay)) tag.x += 4;
    tags.push(tag);
    context.fillStyle = COLOURS[id % COLOURS.length];
    context.fillRect(tag.x, tag.y, width, TAG_HEIGHT);
    context.fillStyle = "white";
    context.fillText(id, tag.x + 4, tag.y + TAG_HEIGHT / 2 + 1);
  }
  return toBase64(canvas, "image/png");
};
