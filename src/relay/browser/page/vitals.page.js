/** The browser keeps these from the page's start, so this can run once it has loaded. */
function readEntries(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

globalThis.loadTimings = () => {
  const largest = readEntries("largest-contentful-paint").at(-1);
  return {
    firstPaint: performance.getEntriesByName("first-contentful-paint")[0]?.startTime,
    largestPaint: largest && { at: largest.startTime, element: buildSelector(largest.element) },
    tasks: readEntries("longtask").map(({ startTime, duration }) => ({ at: startTime, duration })),
    // Nobody has touched the page, so `hadRecentInput` can only mean that its viewport was set.
    shifts: readEntries("layout-shift").map(({ startTime, value, sources }) => ({
      at: startTime,
      score: value,
      moved: sources.map(({ node, previousRect: from, currentRect: to }) => ({
        element: buildSelector(node),
        area: Math.max(from.width * from.height, to.width * to.height),
        by: from.width > 0 && to.width > 0 ? { x: to.x - from.x, y: to.y - from.y } : undefined,
      })),
    })),
  };
};

const interactions = [];

/** Where to click it. The page is kept from leaving, which would take the timings with it. */
globalThis.prepareClick = (query) => {
  const element = findElements(query).find(isShown);
  if (!element) return undefined;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  navigation.addEventListener("navigate", (event) => event.destination.sameDocument || event.preventDefault());
  const observer = new PerformanceObserver((list) => interactions.push(...list.getEntries()));
  observer.observe({ type: "event", durationThreshold: 16 });
  // An interaction quicker than that is reported only as this.
  observer.observe({ type: "first-input" });

  const { x, y, width, height } = element.getBoundingClientRect();
  const point = { x: x + width / 2, y: y + height / 2 };
  const hit = element.getRootNode().elementFromPoint(point.x, point.y);
  return { ...point, coveredBy: element.contains(hit) ? undefined : (buildSelector(hit) ?? "the edge of the page") };
};

/** Timings arrive some frames after the paint that ends them. */
globalThis.slowestInteraction = async () => {
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  for (let tries = 0; tries < 30 && interactions.length === 0; tries++) await pause(100);
  await pause(700);
  const timed = interactions.filter(({ interactionId, entryType }) => interactionId || entryType === "first-input");
  return timed.length > 0 ? Math.max(...timed.map(({ duration }) => duration)) : undefined;
};
