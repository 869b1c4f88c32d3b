import { readdir, readlink } from "node:fs/promises";
import { readProc, readToolOutput } from "./processes.ts";

/** The state of a listening socket in /proc/net/tcp. */
const LISTEN = "0A";
const LSOF_LINE = /^\S+ +(?<pid>\d+) .*:(?<port>\d+) \(LISTEN\)$/gm;
/** Windows translates the word LISTENING, but a listener always has remote port 0. */
const NETSTAT_LINE = /^ *TCP +\S+:(?<port>\d+) +\S+:0 +\S+ +(?<pid>\d+)/gm;

interface Listener {
  port: number;
  /** Whether one of the given processes holds it. */
  isOurs: boolean;
}

/** Every TCP socket that is listening on this machine. */
export async function listListeners(pids: () => Promise<number[]>): Promise<Listener[]> {
  // Sockets are listed before processes. Otherwise a child that starts in between would look like another program.
  if (process.platform === "linux") return listFromProc(pids);
  const held = await listWithSystemTool();
  const ours = await pids();
  return held.map(({ port, pid }) => ({ port, isOurs: ours.includes(pid) }));
}

async function listFromProc(pids: () => Promise<number[]>): Promise<Listener[]> {
  const sockets = (readProc("net/tcp") + readProc("net/tcp6")).split("\n").map((line) => line.trim().split(/\s+/));
  const ours = new Set((await Promise.all((await pids()).map(listDescriptors))).flat());
  return sockets
    .filter(([, , , state]) => state === LISTEN)
    .map(([, address = "", , , , , , , , inode]) => ({
      port: Number.parseInt(address.slice(-4), 16),
      isOurs: ours.has(`socket:[${inode}]`),
    }));
}

async function listDescriptors(pid: number): Promise<string[]> {
  const names = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return Promise.all(names.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => "")));
}

async function listWithSystemTool(): Promise<{ port: number; pid: number }[]> {
  const lines =
    process.platform === "win32"
      ? (await readToolOutput("netstat", ["-ano"])).matchAll(NETSTAT_LINE)
      : (await readToolOutput("lsof", ["-nP", "-iTCP", "-sTCP:LISTEN"])).matchAll(LSOF_LINE);
  return [...lines].map(({ groups }) => ({ port: Number(groups?.port), pid: Number(groups?.pid) }));
}
