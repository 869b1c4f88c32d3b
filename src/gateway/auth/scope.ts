export { requireScope } from "../services/auth/access.ts";
