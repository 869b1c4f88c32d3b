/** What each user calls their own workspace. No team can have this name. */
export const PRIVATE = "private";
