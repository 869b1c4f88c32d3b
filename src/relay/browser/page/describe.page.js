/** Each with the values that say nothing. */
const TELLING = {
  display: [],
  position: ["static"],
  inset: ["auto", "0px"],
  "z-index": ["auto"],
  float: ["none"],
  overflow: ["visible"],
  opacity: ["1"],
  transform: ["none"],
  "clip-path": ["none"],
  "pointer-events": ["auto"],
  margin: ["0px"],
  padding: ["0px"],
  "box-sizing": ["content-box"],
  "min-width": ["0px", "auto"],
  "max-width": ["none"],
  "max-height": ["none"],
  flex: ["0 1 auto"],
  "flex-flow": ["row nowrap", "row"],
  "grid-template-columns": ["none"],
  "justify-content": ["normal"],
  "align-items": ["normal"],
  gap: ["normal"],
  "white-space": ["normal"],
  "text-overflow": ["clip"],
  "font-size": [],
  color: [],
  "background-color": ["rgba(0, 0, 0, 0)"],
};
/** A form that shows its password makes it a text field. */
const SECRET_FIELD = /pass|pwd|secret|token|key|hidden|one-time|otp|cc-|card|cv[cv]/i;
/** Shares of the width and height. The middle first, then near each corner. */
const SAMPLES = [0.5, 0.1, 0.9].flatMap((down) => [0.5, 0.1, 0.9].map((across) => [across, down]));

function lineOf(element) {
  const parent = element.parentElement ?? element.getRootNode().host;
  return parent ? [element, ...lineOf(parent)] : [element];
}

function visibilityOf(element) {
  const line = lineOf(element);
  for (const [property, value] of [
    ["display", "none"],
    ["opacity", "0"],
  ]) {
    const cause = line.find((at) => getComputedStyle(at)[property] === value);
    if (cause) return `hidden by ${property}: ${value} on ${selectorOf(cause)}`;
  }
  const { visibility } = getComputedStyle(element);
  if (visibility !== "visible") return `hidden by visibility: ${visibility}`;
  if (!element.checkVisibility()) return "not rendered";
  const box = element.getBoundingClientRect();
  if (box.width === 0 || box.height === 0) return "has no size";
  const clipper = clipperOf(element, line);
  if (clipper) return `cut off by the overflow of ${selectorOf(clipper)}`;
  if (box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight) {
    return "outside the viewport";
  }
  return box.left < -1 || box.right > innerWidth + 1 ? "runs past the side of the viewport" : "visible";
}

/** A positioned element escapes the overflow of the ancestors below its containing block. */
function clipperOf(element, line) {
  const box = element.getBoundingClientRect();
  let { position } = getComputedStyle(element);
  for (const at of line.slice(1, -2)) {
    const style = getComputedStyle(at);
    const escapes = position === "fixed" || (position === "absolute" && style.position === "static");
    if (escapes && style.transform === "none") continue;
    position = style.position;
    const frame = at.getBoundingClientRect();
    const sideways = style.overflowX !== "visible" && (box.left < frame.left - 1 || box.right > frame.right + 1);
    const upright = style.overflowY !== "visible" && (box.top < frame.top - 1 || box.bottom > frame.bottom + 1);
    if (sideways || upright) return at;
  }
  return undefined;
}

function coverOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  for (const [across, down] of SAMPLES) {
    const stack = element.getRootNode().elementsFromPoint(x + width * across, y + height * down);
    const cover = stack.slice(0, Math.max(stack.indexOf(element), 0)).find((above) => !element.contains(above));
    if (!cover) continue;
    // What matters is the layer that it belongs to, more than the word or icon at that point.
    const apart = lineOf(cover).filter((at) => !at.contains(element));
    const layer = apart.findLast((at) => getComputedStyle(at).position !== "static") ?? cover;
    const { position, zIndex } = getComputedStyle(layer);
    return `${selectorOf(layer)} (position: ${position}; z-index: ${zIndex})`;
  }
  return undefined;
}

/** Only what is in the viewport can be asked what lies over it. */
function coverOnceInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) return coverOf(element);
  const from = { top: scrollY, behavior: "instant" };
  scrollBy({ top: top - innerHeight / 2, behavior: "instant" });
  const cover = coverOf(element);
  scrollTo(from);
  return cover;
}

function fieldValueOf(element) {
  if (!element.matches("input, select, textarea")) return undefined;
  const clues = ["type", "name", "id", "autocomplete", "placeholder", "aria-label"].map((name) =>
    element.getAttribute(name),
  );
  return SECRET_FIELD.test(clues.join(" ")) ? undefined : element.value;
}

globalThis.describeElement = (element) => {
  const style = getComputedStyle(element);
  const { scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
  const overflows = clientWidth > 0 && (scrollWidth > clientWidth + 1 || scrollHeight > clientHeight + 2);
  return {
    selector: selectorOf(element),
    // biome-ignore lint/performance/useDomNodeTextContent: what is rendered is the point
    text: element.matches("script, style, textarea") ? undefined : element.innerText?.slice(0, 10_000),
    value: fieldValueOf(element)?.slice(0, 10_000),
    box: boxOf(element),
    visibility: visibilityOf(element),
    coveredBy: coverOnceInView(element),
    overflow: overflows ? `${scrollWidth}x${scrollHeight} of content in ${clientWidth}x${clientHeight}` : undefined,
    actionable: isControl(element) && isShown(element),
    styles: Object.entries(TELLING)
      .map(([name, usual]) => [name, style.getPropertyValue(name), usual])
      .filter(([, value, usual]) => value && !usual.includes(value))
      .map(([name, value]) => `${name}: ${value}`)
      .join("; "),
  };
};

/** So that two pictures of an unchanged page are the same. */
globalThis.holdStill = async () => {
  await Promise.race([document.fonts.ready, new Promise((resolve) => setTimeout(resolve, 2_000))]);
  for (const animation of document.getAnimations()) {
    try {
      animation.finish();
    } catch {
      // It has no end.
      animation.cancel();
    }
  }
  document.activeElement?.style?.setProperty("caret-color", "transparent");
};

globalThis.pageFacts = () => {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return {
    url: location.href,
    title: document.title,
    inView: { x: Math.round(scrollX), y: Math.round(scrollY), width: innerWidth, height: innerHeight },
    whole: { x: 0, y: 0, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) },
  };
};
