import { and, desc, eq, gt, inArray, isNull, sql } from "drizzle-orm";
import { throwSignedOut } from "./accounts.ts";
import { buildGrantStatements, type NewGrant } from "./grants.ts";
import { deviceCodes } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, fromNow, ignoreViolation } from "./transaction.ts";

export const DEVICE_CODE_SECONDS = 10 * 60;
/** Anyone can ask for one, so past this the oldest make room. */
export const MAX_DEVICE_CODES = 5_000;

type DeviceCode = typeof deviceCodes.$inferSelect;

const isCurrent = gt(deviceCodes.expiresAt, sql`now()`);

/** False when the user code is taken. */
export async function insertDeviceCode(
  settings: DatabaseSettings,
  code: Omit<typeof deviceCodes.$inferInsert, "expiresAt">,
): Promise<boolean> {
  const done = await asAccounts(settings, (db) => {
    const surplus = db
      .select({ hash: deviceCodes.hash })
      .from(deviceCodes)
      .orderBy(desc(deviceCodes.expiresAt))
      .offset(MAX_DEVICE_CODES);
    return [
      db.insert(deviceCodes).values({ ...code, expiresAt: fromNow(DEVICE_CODE_SECONDS) }),
      db.delete(deviceCodes).where(inArray(deviceCodes.hash, surplus)),
    ];
  }).catch(ignoreViolation("unique"));
  return done !== undefined;
}

export async function findUnansweredCode(
  settings: DatabaseSettings,
  userCode: string,
): Promise<DeviceCode | undefined> {
  const [[code]] = await asAccounts(settings, (db) => [
    db
      .select()
      .from(deviceCodes)
      .where(and(eq(deviceCodes.userCode, userCode), isNull(deviceCodes.answer), isCurrent)),
  ]);
  return code;
}

/** Approves with a grant, or denies without. The first answer stands, and a later grant is never collected. */
export async function answerDeviceCode(settings: DatabaseSettings, hash: string, grant?: NewGrant): Promise<boolean> {
  const [[answered]] = await asAccounts(settings, (db) => [
    db
      .update(deviceCodes)
      .set({ answer: grant ? "approved" : "denied", grantId: grant?.id })
      .where(and(eq(deviceCodes.hash, hash), isNull(deviceCodes.answer)))
      .returning({ hash: deviceCodes.hash }),
    ...(grant ? buildGrantStatements(db, grant) : []),
  ]).catch(throwSignedOut);
  return answered !== undefined;
}

/** The code as it was before this poll. */
export async function pollDeviceCode(settings: DatabaseSettings, hash: string): Promise<DeviceCode | undefined> {
  const matches = eq(deviceCodes.hash, hash);
  const [[code]] = await asAccounts(settings, (db) => [
    db.select().from(deviceCodes).where(matches).for("update"),
    db.update(deviceCodes).set({ polledAt: new Date() }).where(matches),
  ]);
  return code;
}
