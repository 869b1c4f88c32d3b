import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readdir, readlink } from "node:fs/promises";
import { promisify } from "node:util";

interface ListedProcess {
  pid: number;
  parent: number;
  isMember: boolean;
}

/** The ids of `leader`, its process group, every process with `mark` in its environment, and all their descendants. */
export async function listProcessTree(leader: number, mark: string): Promise<number[]> {
  const listed = process.platform === "linux" ? listFromProc(leader, mark) : await listWithSystemTool(leader);
  const members = new Set(listed.filter(({ pid, isMember }) => isMember || pid === leader).map(({ pid }) => pid));
  // A Set's iterator also visits what is added on the way.
  for (const member of members) for (const { pid, parent } of listed) if (parent === member) members.add(pid);
  return [...members];
}

function listFromProc(leader: number, mark: string): ListedProcess[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = readProc(`${pid}/stat`);
      // These fields follow the process's name, which is in parentheses and can hold any character.
      const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      if (!parent || state === "Z") return [];
      const isMember = Number(group) === leader || readProc(`${pid}/environ`).split("\0").includes(mark);
      return [{ pid: Number(pid), parent: Number(parent), isMember }];
    });
}

/** Empty for a process that has gone, or is another user's. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

const WINDOWS_LISTING = 'Get-CimInstance Win32_Process | % { "$($_.ProcessId) $($_.ParentProcessId) $($_.ProcessId)" }';

async function listWithSystemTool(leader: number): Promise<ListedProcess[]> {
  const listing =
    process.platform === "win32"
      ? await readToolOutput("powershell", ["-NoProfile", "-Command", WINDOWS_LISTING])
      : await readToolOutput("ps", ["-A", "-o", "pid=,ppid=,pgid="]);
  return [...listing.matchAll(/(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    isMember: Number(group) === leader,
  }));
}

/** Runs a system tool and returns its output, which is empty when the tool is missing or fails. */
export function readToolOutput(file: string, args: string[]): Promise<string> {
  return promisify(execFile)(file, args, { timeout: 5_000, windowsHide: true }).then(
    ({ stdout }) => stdout,
    () => "",
  );
}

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
  if (process.platform === "linux") return readListeners(pids);
  const held = await askSystemForListeners();
  const ours = await pids();
  return held.map(({ port, pid }) => ({ port, isOurs: ours.includes(pid) }));
}

async function readListeners(pids: () => Promise<number[]>): Promise<Listener[]> {
  const sockets = (readProc("net/tcp") + readProc("net/tcp6")).split("\n").map((line) => line.trim().split(/\s+/));
  const ours = new Set((await Promise.all((await pids()).map(listDescriptors))).flat());
  const listening = sockets.filter(([, , , state]) => state === LISTEN);
  return listening.map(([, address = "", , , , , , , , inode]) => ({
    port: Number.parseInt(address.slice(-4), 16),
    isOurs: ours.has(`socket:[${inode}]`),
  }));
}

async function listDescriptors(pid: number): Promise<string[]> {
  const names = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return Promise.all(names.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => "")));
}

async function askSystemForListeners(): Promise<{ port: number; pid: number }[]> {
  const lines =
    process.platform === "win32"
      ? (await readToolOutput("netstat", ["-ano"])).matchAll(NETSTAT_LINE)
      : (await readToolOutput("lsof", ["-nP", "-iTCP", "-sTCP:LISTEN"])).matchAll(LSOF_LINE);
  return [...lines].map(({ groups }) => ({ port: Number(groups?.port), pid: Number(groups?.pid) }));
}
