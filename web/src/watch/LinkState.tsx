import type { StatusEvent, Viewing } from "../api/types";
import type { Feed } from "../live/feed";
import { chooseDevice, link, linkedViewingId, wasLinkedHere, whyNoBluetooth } from "../live/session";
import { Button, Copyable } from "../ui/controls";
import { formatTime } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Outcome } from "../ui/states";

const STATES: Record<StatusEvent["state"], string> = {
  searching: "Searching for the headband",
  connecting: "Connecting",
  connected: "Connected, and waiting for samples",
  streaming: "Receiving",
  lost: "The signal is lost",
  ended: "The headband has left",
};

/** What is wrong, in one sentence; nothing while all is well. */
export function trouble(feed: Feed): string | undefined {
  const status = feed.status.value;
  if (feed.isServerAway.value)
    return "The server is away. Carry on: this browser keeps what it has, and sends it later.";
  if (!status) return;
  if (status.state !== "streaming") return `${STATES[status.state]}. What plays meanwhile gets no score.`;
  const grades = Object.values(feed.contact.value);
  if (feed.isGraded.value && grades.every((grade) => grade === "poor" || grade === "none"))
    return "The signal is unusable just now. Settle the headband, and loosen your jaw.";
}

export function LinkState({ feed }: { feed: Feed }) {
  const status = feed.status.value;
  const words = feed.isServerAway.value ? "The server is away" : status ? STATES[status.state] : "Starting";
  return (
    <div class="stack tight">
      <p role="status" class={`grade ${feed.isStreaming.value ? "good" : "fair"}`}>
        {words}
      </p>
      {status && (
        <dl class="facts">
          <div>
            <dt>Recorded</dt>
            <dd>{formatTime(status.received_s)}</dd>
          </div>
          <div>
            <dt>Battery</dt>
            <dd>{status.battery_percent === null ? "–" : `${Math.round(status.battery_percent)}%`}</dd>
          </div>
          <div>
            <dt>Lost</dt>
            <dd>{(status.loss_fraction * 100).toFixed(1)}%</dd>
          </div>
        </dl>
      )}
      {[status?.state !== "streaming" && status?.detail, ...(status?.advice ?? [])]
        .filter(Boolean)
        .map((advice) => (
          <small key={advice}>{advice}</small>
        ))}
    </div>
  );
}

/** How to get samples coming, where the viewer has to do something for that. */
export function LinkHelp({ viewing, feed }: { viewing: Viewing; feed: Feed }) {
  const action = useAction();
  const source = viewing.recording?.live;
  // A remembered headband that stays out of reach can be chosen afresh.
  const isOnItsWay = linkedViewingId.value === viewing.id && feed.status.value?.state !== "lost";
  if (feed.isStreaming.value || feed.isServerAway.value || isOnItsWay) return null;
  if (source === "osc")
    return (
      <p class="notice">
        In Mind Monitor's settings, set the OSC target to the server's address on your network and the port
        that you chose. Then press its stream button.
      </p>
    );
  if (source !== "relay") return null;
  return (
    <div class="stack">
      {!wasLinkedHere(viewing.id) && (
        <>
          <Copyable
            label="On the computer with Bluetooth, run"
            text={`mindframes headset --server ${location.origin} --viewing ${viewing.id}`}
          />
          <small>
            Set <code>MINDFRAMES_TOKEN</code> there, or give your sign-in link as the server.
          </small>
        </>
      )}
      {!whyNoBluetooth() && (
        <Button
          icon="bluetooth"
          onClick={() => action.run(async () => link(viewing.id, await chooseDevice()))}
        >
          {wasLinkedHere(viewing.id) ? "Reconnect the headband" : "Use this browser's Bluetooth"}
        </Button>
      )}
      <Outcome of={action} doing="Connecting" />
    </div>
  );
}
