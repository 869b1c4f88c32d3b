import * as z from "zod";
import { Pending, WaitMs } from "./debugging.ts";

/** `imageChars` is all the base64 that one answer may hold, which leaves the rest of a relay's message for its words. */
export const BROWSER_LIMITS = { side: 3_840, elements: 10, labels: 50, imageChars: 900_000 } as const;

const Text = z.string().max(4_096);
const Side = z.int().min(100).max(BROWSER_LIMITS.side);
const Notes = z.array(Text).max(20);

export const Image = z.object({ mimeType: z.enum(["image/png", "image/jpeg"]), data: z.base64() });
export type Image = z.infer<typeof Image>;

export const Box = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });
export type Box = z.infer<typeof Box>;

export const VisualRequest = z.object({
  action: z.enum(["screenshot", "inspect", "annotate", "compare"]),
  url: z.string().trim().max(2_000).optional(),
  query: z.string().trim().max(500).optional(),
  width: Side.optional(),
  height: Side.optional(),
  fullPage: z.boolean().optional(),
});
export type VisualRequest = z.infer<typeof VisualRequest>;

export const PageElement = z.object({
  selector: Text,
  role: Text,
  name: Text.optional(),
  text: Text.optional(),
  value: Text.optional(),
  box: Box,
  visibility: Text,
  coveredBy: Text.optional(),
  overflow: Text.optional(),
  actionable: z.boolean(),
  styles: Text.optional(),
});
export type PageElement = z.infer<typeof PageElement>;

const Label = z.object({ id: z.int(), role: Text, name: Text.optional(), selector: Text, ...Box.shape });

export const VisualReport = z.object({
  url: Text.describe("Where the page ended up."),
  title: Text,
  viewport: Text,
  screenshot: Text.optional().describe("The saved picture, on the relay's machine."),
  count: z.int().optional().describe("How many elements matched, listed or not."),
  elements: z
    .array(PageElement)
    .max(BROWSER_LIMITS.elements)
    .optional()
    .describe("Boxes are in CSS pixels from the top left of the page."),
  labels: z.array(Label).max(BROWSER_LIMITS.labels).optional(),
  before: Text.optional(),
  after: Text.optional(),
  difference: Text.optional().describe("A saved picture, with the changed pixels in red."),
  changedPixels: z.int().optional(),
  changedPercent: z.number().optional(),
  changedRegion: Box.optional(),
  pageErrors: Notes.optional().describe("The first that the page threw."),
  notes: Notes.optional(),
});
export type VisualReport = z.infer<typeof VisualReport>;

const Seen = z.object({ status: z.literal("done"), report: VisualReport, images: z.array(Image).max(2) });
export type Seen = z.infer<typeof Seen>;

export const PerfRequest = z.object({
  url: VisualRequest.shape.url,
  phase: z.enum(["before", "after"]).optional(),
  click: VisualRequest.shape.query,
});
export type PerfRequest = z.infer<typeof PerfRequest>;

export const Metrics = z.object({
  LCP: z.number().nullable().describe("Milliseconds, as are the others but CLS. Null when nothing was painted."),
  CLS: z.number(),
  TBT: z.number().nullable(),
  INP: z.number().nullable().describe("Null without `click`."),
  speedIndex: z.number().optional().describe("From Lighthouse only."),
});
export type Metrics = z.infer<typeof Metrics>;

export const Measurement = z.object({
  method: z.enum(["lighthouse", "browser"]),
  ...Metrics.shape,
  lcpElement: Text.optional(),
  shifts: z
    .array(z.object({ element: Text, score: z.number(), moved: Text }))
    .max(5)
    .describe("What moved, worst first. The cause is usually just above it."),
});
export type Measurement = z.infer<typeof Measurement>;

const Change = z.object({
  before: z.number(),
  after: z.number(),
  change: z.number(),
  verdict: z.enum(["better", "worse", "same"]),
});

export const PerfReport = z.object({
  url: Text,
  phase: z.enum(["before", "after"]),
  ...Measurement.shape,
  comparison: z.partialRecord(Metrics.keyof(), Change).optional(),
  metricsReliability: z.enum(["high", "low"]).describe("Low for a Tauri or Electron project."),
  caveat: Text.optional(),
  advice: Text.optional(),
  pageErrors: VisualReport.shape.pageErrors,
  notes: Notes.optional(),
});
export type PerfReport = z.infer<typeof PerfReport>;

export const BROWSER_OPERATIONS = {
  view_page: { input: VisualRequest.extend({ waitMs: WaitMs }), output: z.union([Seen, Pending]) },
  /** A screenshot that no agent asked for. The user's config decides whether it is taken. */
  auto_capture: {
    input: z.object({ waitMs: WaitMs }),
    output: z.union([Seen, Pending, z.object({ status: z.literal("declined") })]),
  },
  measure_page: {
    input: PerfRequest.extend({ waitMs: WaitMs }),
    output: z.union([z.object({ status: z.literal("done"), report: PerfReport }), Pending]),
  },
} as const;
