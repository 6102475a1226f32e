/** The viewings that a judgement could not use, each with the reason and a way to its ratings. */
import type { LeftOut as LeftOutViewing } from "../api/types";
import { href } from "../app/router";

export function LeftOut({ viewings }: { viewings: LeftOutViewing[] }) {
  if (!viewings.length) return null;
  return (
    <ul class="notice" aria-label="Viewings that do not count">
      {viewings.map(({ id, name, reason }) => (
        <li key={id}>
          <a href={href({ viewing: id, step: "rate" })}>{name}</a> does not count, as {reason}.
        </li>
      ))}
    </ul>
  );
}
