/** The CSS properties to report, each with the default values that are left out. */
const REPORTED_STYLES = {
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

function listAncestors(element) {
  const parent = element.parentElement ?? element.getRootNode().host;
  return parent ? [element, ...listAncestors(parent)] : [element];
}

function describeVisibility(element) {
  const ancestors = listAncestors(element);
  for (const [property, value] of [
    ["display", "none"],
    ["opacity", "0"],
  ]) {
    const cause = ancestors.find((at) => getComputedStyle(at)[property] === value);
    if (cause) return `hidden by ${property}: ${value} on ${buildSelector(cause)}`;
  }
  const { visibility } = getComputedStyle(element);
  if (visibility !== "visible") return `hidden by visibility: ${visibility}`;
  if (!element.checkVisibility()) return "not rendered";
  const box = element.getBoundingClientRect();
  if (box.width === 0 || box.height === 0) return "has no size";
  const clipper = findClippingAncestor(element, ancestors);
  if (clipper) return `cut off by the overflow of ${buildSelector(clipper)}`;
  if (box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight) {
    return "outside the viewport";
  }
  return box.left < -1 || box.right > innerWidth + 1 ? "runs past the side of the viewport" : "visible";
}

/** A positioned element escapes the overflow of the ancestors below its containing block. */
function findClippingAncestor(element, ancestors) {
  const box = element.getBoundingClientRect();
  let { position } = getComputedStyle(element);
  for (const at of ancestors.slice(1, -2)) {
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

function findCover(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  for (const [across, down] of SAMPLES) {
    const stack = element.getRootNode().elementsFromPoint(x + width * across, y + height * down);
    const cover = stack.slice(0, Math.max(stack.indexOf(element), 0)).find((above) => !element.contains(above));
    if (!cover) continue;
    // What matters is the layer that it belongs to, more than the word or icon at that point.
    const apart = listAncestors(cover).filter((at) => !at.contains(element));
    const layer = apart.findLast((at) => getComputedStyle(at).position !== "static") ?? cover;
    const { position, zIndex } = getComputedStyle(layer);
    return `${buildSelector(layer)} (position: ${position}; z-index: ${zIndex})`;
  }
  return undefined;
}

/** `elementsFromPoint` works only inside the viewport, so this scrolls to the element and back. */
function scrollAndFindCover(element) {
  const { top, bottom } = element.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) return findCover(element);
  const from = { top: scrollY, behavior: "instant" };
  scrollBy({ top: top - innerHeight / 2, behavior: "instant" });
  const cover = findCover(element);
  scrollTo(from);
  return cover;
}

function readFieldValue(element) {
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
    selector: buildSelector(element),
    // biome-ignore lint/performance/useDomNodeTextContent: what is rendered is the point
    text: element.matches("script, style, textarea") ? undefined : element.innerText?.slice(0, 10_000),
    value: readFieldValue(element)?.slice(0, 10_000),
    box: measureBox(element),
    visibility: describeVisibility(element),
    coveredBy: scrollAndFindCover(element),
    overflow: overflows ? `${scrollWidth}x${scrollHeight} of content in ${clientWidth}x${clientHeight}` : undefined,
    actionable: isControl(element) && isShown(element),
    styles: Object.entries(REPORTED_STYLES)
      .map(([name, usual]) => [name, style.getPropertyValue(name), usual])
      .filter(([, value, usual]) => value && !usual.includes(value))
      .map(([name, value]) => `${name}: ${value}`)
      .join("; "),
  };
};

/** Waits for fonts, and stops animations and the caret, so that two screenshots of an unchanged page match. */
globalThis.freezePage = async () => {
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
