import { joinPatterns } from "../../patterns.ts";
import { type Detector, detectByPatterns } from "../detector.ts";

/** Credentials with a recognisable prefix, which are redacted wherever they occur. */
const SHAPES: Record<string, RegExp> = {
  age: /AGE-SECRET-KEY-1[A-Z\d]{40,}/,
  airtable: /pat[A-Za-z\d]{14}\.[a-f\d]{64}/,
  atlassian: /AT[AC]TT3[\w=-]{40,}/,
  aws: /(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}(?![A-Za-z\d])/,
  databricks: /dapi[a-f\d]{32,}/,
  dejabug: /djb_[a-f\d]{40,}/,
  digitalOcean: /do[opr]_v1_[a-f\d]{40,}/,
  docker: /dckr_(?:pat|oat)_[\w-]{20,}/,
  doppler: /dp\.(?:pt|st|sa|ct)\.[\w.-]{30,}/,
  fly: /(?:fm[12]|fo1)_[\w+/=-]{40,}/,
  github: /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,}/,
  gitlab: /gl(?:pat|dt|rt|ptt|cbt|oas|soat|ft|imt|agent)-[\w-]{20,}(?:\.[a-z\d]{2}\.[a-z\d]{9})?/,
  google: /AIza[\w-]{30,}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{20,}|1\/\/0[\w-]{40,}/,
  grafana: /gl(?:sa|c)_[\w+/=]{30,}/,
  jwt: /eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*){1,3}/,
  linear: /lin_(?:api|oauth)_[A-Za-z\d]{30,}/,
  mailgun: /key-[a-f\d]{32}(?![A-Za-z\d])/,
  modelProviders: /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{30,}|(?:sk|xai|pplx)-[A-Za-z\d]{30,}|nvapi-[\w-]{40,}/,
  newRelic: /NRA[KA]-[A-Za-z\d]{27,}/,
  planetScale: /pscale_(?:tkn|pw|oauth)_[\w-]{30,}/,
  postman: /PMAK-[a-f\d-]{40,}/,
  pypi: /pypi-Ag[\w-]{40,}/,
  sendGrid: /SG\.[\w-]{16,}\.[\w-]{30,}/,
  sentry: /sntry[su]_[\w+/=]{40,}/,
  shopify: /shp(?:at|ca|pa|ss)_[a-fA-F\d]{32,}/,
  slack: /(?:xox[a-z]|xapp)-\d[A-Za-z\d-]{15,}/,
  square: /sq0(?:atp|csp)-[\w-]{20,}/,
  stripe: /[sr]k_(?:live|test|prod)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/=]{24,}/,
  supabase: /sb_secret_[\w-]{20,}/,
  telegram: /(?:bot)?\d{8,10}:AA[\w-]{32,}/,
  terraform: /[A-Za-z\d]{14}\.atlasv1\.[\w-]{40,}/,
  twilio: /SK[a-f\d]{32}(?![A-Za-z\d])/,
  vault: /hv[sbr]\.[\w-]{24,}/,
  shortPrefixes: /(?:npm|hf|gsk|r8|dbg|sbp|napi|ntn|nfp|figd|rubygems|secret|sk)_[A-Za-z\d]{30,}/,
};

/** Not inside a longer word, though an escape that was printed literally (`\n`, `%3D`, `[1m`) may come just before. */
const WORD_START = /(?<![\w-](?<!\\[nrt]|%[\dA-F]{2}|[[;]\d{1,3}m))/;

const ANY_SHAPE = joinPatterns(Object.values(SHAPES)).source;

export const vendorTokens: Detector = detectByPatterns(new RegExp(`${WORD_START.source}(?<secret>${ANY_SHAPE})`, "g"));
