export { requireBinding } from "../services/auth/access.ts";
