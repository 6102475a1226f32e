/** The plots of an evaluation. Each is a table or has its numbers in words, for screen readers. */
import type { Plots, Standing } from "../api/types";
import { formatPercent } from "../ui/format";

type Judged = Pick<Standing, "auc" | "auc_low" | "auc_high"> & Partial<Standing>;

const percent = (share: number) => `${share * 100}%`;

interface IntervalsProps<T> {
  models: Record<string, T>;
  names?: Record<string, [string, string]>;
  columns?: Record<string, (judged: T) => string>;
  kind?: string;
}

export const BEATS_CHANCE = { "Beats chance": (judged: Judged) => (judged.beats_chance ? "Yes" : "No") };

/** Models side by side, each with its 95% interval against guessing. */
export function AucTable<T extends Judged>({
  models,
  names = {},
  columns = {},
  kind = "Model",
}: IntervalsProps<T>) {
  return (
    <table class="aucs">
      <thead>
        <tr>
          <th>{kind}</th>
          <th>Ranks right (AUC); the line is guessing</th>
          {Object.keys(columns).map((title) => (
            <th key={title} class="for-wide">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {Object.entries(models).map(([name, judged]) => (
          <tr key={name}>
            <th scope="row">
              {names[name]?.[0] ?? name} <small>{names[name]?.[1]}</small>
            </th>
            <td>
              <div class="judged">
                <span>
                  <strong>{formatPercent(judged.auc)}</strong>{" "}
                  <span class="muted">
                    {formatPercent(judged.auc_low)} to {formatPercent(judged.auc_high)}
                  </span>
                </span>
                <svg
                  class={`interval ${(judged.beats_chance ?? judged.auc_low > 0.5) ? "ahead" : ""}`}
                  aria-hidden="true"
                >
                  <line class="rule" x1="0" x2="100%" y1="50%" y2="50%" />
                  <line class="chance" x1="50%" x2="50%" y1="0" y2="100%" />
                  <line
                    class="range"
                    x1={percent(judged.auc_low)}
                    x2={percent(judged.auc_high)}
                    y1="50%"
                    y2="50%"
                  />
                  <circle cx={percent(judged.auc)} cy="50%" r="6" />
                </svg>
              </div>
            </td>
            {Object.entries(columns).map(([title, cell]) => (
              <td key={title} class="for-wide">
                {cell(judged)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Importance({ importance }: Plots) {
  const heaviest = Math.max(...importance.map(({ weight }) => Math.abs(weight)), Number.EPSILON);
  return (
    <table class="weights" aria-label="The weight of each feature">
      <tbody>
        {importance.map(({ feature, weight }, at) => (
          <tr key={feature}>
            <th scope="row">
              <span class="muted">{at + 1}</span> {feature}
            </th>
            <td>
              <svg role="img" aria-label={weight.toFixed(2)}>
                <rect
                  class={weight > 0 ? "for" : "against"}
                  x={percent(0.5 + Math.min(weight, 0) / heaviest / 2)}
                  width={percent(Math.abs(weight) / heaviest / 2)}
                  y="20%"
                  height="60%"
                  rx="2"
                />
                <line class="chance" x1="50%" x2="50%" y1="0" y2="100%" />
              </svg>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Correlation({ importance, correlation }: Plots) {
  const CELL = 20;
  const side = (correlation.length + 1) * CELL;
  const cells = correlation.flatMap((row, i) =>
    row.map((r, j) => ({
      i,
      j,
      r,
      words: `${importance[i]?.feature} and ${importance[j]?.feature}: ${r.toFixed(2)}`,
    })),
  );
  const closest = cells
    .filter(({ i, j }) => i < j)
    .sort((a, b) => Math.abs(b.r) - Math.abs(a.r))
    .slice(0, 3);
  return (
    <svg
      class="plot"
      viewBox={`0 0 ${side} ${side}`}
      role="img"
      aria-label={`The closest pairs. ${closest.map(({ words }) => words).join(". ")}`}
    >
      {importance.map(({ feature }, at) => (
        <g key={feature} text-anchor="middle">
          <text x={CELL / 2 - 2} y={(at + 1.65) * CELL}>
            {at + 1}
          </text>
          <text x={(at + 1.45) * CELL} y={CELL * 0.65}>
            {at + 1}
          </text>
        </g>
      ))}
      {cells.map(({ i, j, r, words }) => (
        <rect
          key={words}
          class={r > 0 ? "for" : "against"}
          x={(j + 1) * CELL}
          y={(i + 1) * CELL}
          width={CELL - 2}
          height={CELL - 2}
          rx="3"
          opacity={0.05 + 0.95 * Math.abs(r)}
        >
          <title>{words}</title>
        </rect>
      ))}
    </svg>
  );
}

export function LearningCurve({ learning_curve: curve }: Plots) {
  const [LEFT, RIGHT, TOP, BOTTOM] = [36, 248, 10, 222];
  const most = Math.max(...curve.map((point) => point.n_labels), 1);
  const x = (nLabels: number) => LEFT + ((RIGHT - LEFT) * nLabels) / most;
  const y = (auc: number) => BOTTOM - (BOTTOM - TOP) * auc;
  const words = curve.map((point) => `${formatPercent(point.auc)} with ${point.n_labels} labels`).join(", ");
  return (
    <svg class="plot" viewBox="0 0 260 260" role="img" aria-label={words}>
      {[0, 0.25, 0.5, 0.75, 1].map((auc) => (
        <g key={auc}>
          <line class={auc === 0.5 ? "chance" : "rule"} x1={LEFT} x2={RIGHT} y1={y(auc)} y2={y(auc)} />
          <text x={LEFT - 6} y={y(auc) + 3} text-anchor="end">
            {formatPercent(auc)}
          </text>
        </g>
      ))}
      {[0, Math.round(most / 2), most].map((nLabels) => (
        <text key={nLabels} x={x(nLabels)} y={BOTTOM + 16} text-anchor="middle">
          {nLabels}
        </text>
      ))}
      <text x={(LEFT + RIGHT) / 2} y={BOTTOM + 32} text-anchor="middle">
        labels learned from
      </text>
      <polyline points={curve.map((point) => `${x(point.n_labels)},${y(point.auc)}`).join(" ")} />
      {curve.map((point) => (
        <circle key={point.n_labels} class="for" cx={x(point.n_labels)} cy={y(point.auc)} r="4" />
      ))}
    </svg>
  );
}
