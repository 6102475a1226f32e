/** What was last asked of each viewing's reel. */
import type { Choice } from "../api/types";
import { recall, remember } from "../ui/stored";

const FIRST_CHOICE: Choice = {
  length: "20%",
  by: "auto",
  edges: "auto",
  missed: false,
  fill: false,
};

export const choiceOf = (viewingId: string): Choice => ({
  ...FIRST_CHOICE,
  ...recall(`choice.${viewingId}`, {}),
});
export const rememberChoice = (viewingId: string, choice: Partial<Choice>) =>
  remember(`choice.${viewingId}`, choice);
