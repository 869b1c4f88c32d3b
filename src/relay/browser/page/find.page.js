// Like the other scripts here, this runs in an isolated world: it shares the page's DOM, and none of its globals.

const LANDMARKS = "h1, h2, h3, header, nav, main, aside, footer, form, dialog, img, [role]";
const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [contenteditable], [onclick],
  [tabindex]:not([tabindex^="-"]), [role=button], [role=link], [role=tab], [role=menuitem], [role=checkbox]`;

function* elementsIn(root) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
  }
}

function bySelector(elements, selector) {
  try {
    return elements.filter((element) => element.matches(selector));
  } catch {
    return [];
  }
}

/** The innermost elements that contain the text. */
function byText(elements, text) {
  const plain = (words) => words.replace(/\s+/g, " ").toLowerCase();
  const says = (element) =>
    [element.textContent, element.ariaLabel, element.getAttribute("alt"), element.getAttribute("placeholder")].some(
      (words) => words && plain(words).includes(plain(text)),
    );
  const saying = elements.filter(says);
  const outer = new Set(saying.map((element) => element.parentElement));
  return saying.filter((element) => !outer.has(element) && !element.closest("head, script, style, noscript"));
}

globalThis.isControl = (element) => element.matches(CONTROLS) && !element.matches(":disabled");

/** With no query, the controls and landmarks that are shown. */
globalThis.findElements = (query) => {
  const elements = [...elementsIn(document)];
  if (!query) return bySelector(elements, `${CONTROLS}, ${LANDMARKS}`).filter(isShown);
  const selected = bySelector(elements, query);
  return selected.length > 0 ? selected : byText(elements, query);
};

globalThis.isShown = (element) => {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true });
};

globalThis.measureBox = (element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const { round } = Math;
  return { x: round(x + scrollX), y: round(y + scrollY), width: round(width), height: round(height) };
};

/** The shortest path, of up to four steps, that tells it from the others. */
globalThis.buildSelector = (node) => {
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element) return undefined;
  const steps = [];
  for (let at = element; at && steps.length < 4; at = at.parentElement) {
    const id = at.getAttribute("id");
    const classes = [...at.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
    const step = CSS.escape(at.localName) + (id ? `#${CSS.escape(id)}` : classes.join(""));
    const siblings = [...(at.parentNode?.children ?? [])];
    const hasTwin = siblings.some((other) => other !== at && other.matches(step));
    steps.unshift(hasTwin ? `${step}:nth-child(${siblings.indexOf(at) + 1})` : step);
    if (element.getRootNode().querySelectorAll(steps.join(" > ")).length <= 1) break;
  }
  return steps.join(" > ");
};

/** Keeps them as `chosen`, and says how many there are. With an area, only those that it shows. */
globalThis.chooseElements = (query, area) => {
  const isInArea = (element) => {
    const { x, y, width, height } = measureBox(element);
    return x < area.x + area.width && area.x < x + width && y < area.y + area.height && area.y < y + height;
  };
  globalThis.chosen = findElements(query).filter((element) => !area || (isShown(element) && isInArea(element)));
  return chosen.length;
};
