import { type Format, toReading } from "../format.ts";

const SUMMARY = /^(?:fatalError$|Invalid manifest|[\w-]+ command failed with exit code)/;

/** SwiftPM. The name in quotes before a message is that of the checkout's folder. */
export const swiftPackage: Format = {
  opening:
    /^error: (?:'[\w.-]+': |(?=fatalError$|[\w-]+ command failed with exit code|Dependencies could not be resolved|no such module '|Could not find Package\.swift))(?<text>.+)/,
  read: ({ at, groups: { text = "" } }) =>
    SUMMARY.test(text) ? { findings: [], end: at + 1 } : toReading("error", { message: text }, at + 1),
};
