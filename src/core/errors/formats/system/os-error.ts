import { type Format, readOneLine } from "../format.ts";

const STRERROR =
  /No such (?:file or directory|device|process)|Permission denied|Operation not (?:permitted|supported)|(?:Is|Not) a directory|File exists|Directory not empty|No space left on device|Read-only file system|Too many (?:open files|levels of symbolic links)|Device or resource busy|Text file busy|Argument list too long|Cannot allocate memory|Address already in use|Connection (?:refused|reset by peer|timed out)|Input\/output error|Disk quota exceeded|Invalid (?:argument|cross-device link)|Exec format error|File name too long/
    .source;

/** `program: thing: reason`, as `perror` writes it. */
export const osError: Format = {
  opening: new RegExp(
    String.raw`^(?:/[\w./-]*/)?(?!error|warning)(?<message>[a-z][\w.+-]{0,30}: (?:.*: )?(?:${STRERROR}))$`,
  ),
  read: readOneLine("symptom"),
};

export const windowsError: Format = {
  opening:
    /^(?:ERROR: )?(?<message>The system cannot find the \w+ specified|Access is denied|The process cannot access the file because .+|The filename, directory name, or volume label syntax is incorrect|The syntax of the command is incorrect|The code execution cannot proceed because \S+ was not found|\S+ was unexpected at this time)\.(?: |$)/,
  read: readOneLine("symptom"),
};
