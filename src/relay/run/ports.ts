import { readdir, readlink } from "node:fs/promises";
import { printedBy, readProc } from "./processes.ts";

const LISTEN = "0A";

interface Listener {
  port: number;
  /** Whether one of the given processes holds it. */
  isOurs: boolean;
}

/** Every TCP socket that is listening on this machine. */
export async function listeners(pids: () => Promise<number[]>): Promise<Listener[]> {
  // Sockets are listed before processes, or one that has only just started would look like a stranger.
  if (process.platform === "linux") return fromProc(pids);
  const held = process.platform === "win32" ? await fromNetstat() : await fromLsof();
  const ours = await pids();
  return held.map(({ port, pid }) => ({ port, isOurs: ours.includes(pid) }));
}

async function fromProc(pids: () => Promise<number[]>): Promise<Listener[]> {
  const sockets = (readProc("net/tcp") + readProc("net/tcp6")).split("\n").map((line) => line.trim().split(/\s+/));
  const ours = new Set((await Promise.all((await pids()).map(descriptorsOf))).flat());
  return sockets
    .filter(([, , , state]) => state === LISTEN)
    .map(([, address = "", , , , , , , , inode]) => ({
      port: Number.parseInt(address.slice(-4), 16),
      isOurs: ours.has(`socket:[${inode}]`),
    }));
}

async function descriptorsOf(pid: number): Promise<string[]> {
  const names = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return Promise.all(names.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => "")));
}

async function fromLsof(): Promise<{ port: number; pid: number }[]> {
  const listing = await printedBy("lsof", ["-nP", "-iTCP", "-sTCP:LISTEN"]);
  return [...listing.matchAll(/^\S+ +(\d+) .*:(\d+) \(LISTEN\)$/gm)].map(([, pid, port]) => ({
    port: Number(port),
    pid: Number(pid),
  }));
}

async function fromNetstat(): Promise<{ port: number; pid: number }[]> {
  // The state's name is translated, but a listener always has remote port 0.
  const listing = await printedBy("netstat", ["-ano"]);
  return [...listing.matchAll(/^ *TCP +\S+:(\d+) +\S+:0 +\S+ +(\d+)/gm)].map(([, port, pid]) => ({
    port: Number(port),
    pid: Number(pid),
  }));
}
