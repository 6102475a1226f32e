import { type Following, finished } from "./http";
import type { Work } from "./types";

/** The result of work that gives a report, once it is done. */
export async function report<Result>(path: string, options?: Following): Promise<Result> {
  return (await finished<Work & { result: Result }>(path, options)).result;
}
