import { LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const NOTHING_TO_ANALYSE = { hasNothingToAnalyse: true, matchesWholeText: true };

const bareRequest: Rule = {
  ...NOTHING_TO_ANALYSE,
  matches: [
    /^\s*(?:\S+:\d+ +)?(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) https?:\/\/\S+ (?:net::ERR_ABORTED )?(?<status>[45]\d\d)(?: \([^)\n]*\))?\s*$/,
    /^\s*(?:\S+:\d+ +)?Failed to load resource: the server responded with a status of (?<status>[45]\d\d)(?: \([^)\n]*\))?\s*$/,
  ],
  explain: (group) =>
    toExplanation(
      `The reason is on the server. The browser's line says only that it answered ${group("status")}.`,
      { text: "Read that request's response body in the Network tab, and send that.", confidence: POSSIBLE },
      { text: "Or send what the server's log says for that moment.", confidence: POSSIBLE },
    ),
};

const ownMessage: Rule = {
  ...NOTHING_TO_ANALYSE,
  matches: [
    /^\s*Dejabug:.*\s*$/,
    /^\s*(?:No relay is connected for this project|You have no relay connected for the project).*\s*$/,
  ],
  explain: () =>
    toExplanation("This is Dejabug's own message, and no error of the project's.", {
      text: "Do as it says, or see what is connected.",
      command: "dejabug status",
      confidence: LIKELY,
    }),
};

const ownCommand: Rule = {
  ...NOTHING_TO_ANALYSE,
  matches: [/^\s*(?:\$ )?(?:npx(?:\.cmd)? (?:-y )?)?dejabug [a-z]+(?: [^\s:]+){0,8}\s*$/],
  explain: () =>
    toExplanation("This is a Dejabug command, and no error.", {
      text: "Run it in a terminal. Where PowerShell blocks scripts, call dejabug.cmd: no security setting needs to change.",
      confidence: LIKELY,
    }),
};

const stub: Rule = {
  ...NOTHING_TO_ANALYSE,
  matches: [
    /^\s*(?:\S+@\S+ ?[$#%]|PS [A-Z]:[^>\n]*>|[A-Z]:\\[^>\n]*>|[$#>%])\s*$/,
    /^\s*(?:[A-Z]:\\|[~.]{0,2}\/)[^\s:]*\s*$/,
    /^\s*(?:error|help|test|todo|fix (?:it|this)|it(?: i|')s broken|(?:it )?does(?: no|n')t work|\W{1,20}|<[\w ]{1,40}>)[.!?]*\s*$/i,
  ],
  explain: () => toExplanation(null),
};

export const NOTHING_TO_ANALYSE_RULES = [bareRequest, ownMessage, ownCommand, stub];
