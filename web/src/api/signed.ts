/** Addresses that need no token, for `<video>`, `<img>` and downloads. Each opens one file for a short while. */
import { address, post, type Query } from "./http";

export const BRIEF_S = 300;
export const LONGEST_S = 6 * 3600;
const MAX_PATHS = 500;

interface Request {
  paths: string[];
  urls: Promise<string[]>;
}

/** Those not sent yet, by how long they are to last. A screen full of pictures costs one request. */
const gathering = new Map<number, Request>();

export async function signed(path: string, query: Query = {}, validS = BRIEF_S): Promise<string> {
  const open = gathering.get(validS);
  const request = open && open.paths.length < MAX_PATHS ? open : gather(validS);
  const plain = address(path);
  if (!request.paths.includes(plain)) request.paths.push(plain);
  const url = (await request.urls)[request.paths.indexOf(plain)];
  return `${url}${address(path, query).slice(plain.length).replace("?", "&")}`;
}

function gather(validS: number): Request {
  const paths: string[] = [];
  const urls = Promise.resolve().then(async () => {
    gathering.delete(validS);
    return (await post<{ urls: string[] }>("/addresses", { paths, valid_s: validS })).urls;
  });
  gathering.set(validS, { paths, urls });
  return { paths, urls };
}
