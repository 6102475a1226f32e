/** Who is signed in, whose viewings these are, and which services run. */
import { computed, signal } from "@preact/signals";
import { ApiError, get, getAll, post } from "../api/http";
import { token } from "../api/token";
import type { Me, System, Viewer } from "../api/types";
import { storedSignal } from "../ui/stored";

const FIRST_VIEWER = "me"; // the name that the command uses too

export const isOwner = signal(false);
export const viewers = signal<Viewer[]>([]);
export const chosenViewerId = storedSignal<string | null>("viewer", null);
export const wasRefused = signal(false);
const workers = signal<System["workers"]>([]);

/** Once signed in, there is always one. */
export const viewer = computed(
  () => (viewers.value.find((one) => one.id === chosenViewerId.value) ?? viewers.value[0]) as Viewer,
);
export const hostsOf = (service: string) =>
  workers.value.filter((one) => one.service === service).map((one) => one.name);
export const hasContentService = computed(() => hostsOf("content").length > 0);

/** False if the token was refused. */
export async function signIn(): Promise<boolean> {
  try {
    isOwner.value = (await get<Me>("/me")).viewer === null;
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    wasRefused.value = true;
    token.value = null;
    return false;
  }
  await Promise.all([loadViewers(), loadWorkers()]);
  return true;
}

export function signOut(): void {
  wasRefused.value = false;
  token.value = null;
}

export async function loadViewers(): Promise<void> {
  const found = await getAll<Viewer>("/viewers");
  viewers.value = found.length ? found.reverse() : [await post<Viewer>("/viewers", { name: FIRST_VIEWER })];
}

export async function loadWorkers(): Promise<void> {
  workers.value = (await get<System>("/system")).workers;
}
