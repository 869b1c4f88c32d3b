#!/usr/bin/env node
await import("./program/run.ts");

export {};
