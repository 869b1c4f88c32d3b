export { countBatch } from "../services/auth/rate-limit.ts";
