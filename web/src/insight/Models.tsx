/** Training the viewer's own model, and going back to any earlier one. */
import { useState } from "preact/hooks";
import { type Following, finished, getAll, patch, post, put } from "../api/http";
import type { ModelTrainingReport, Work } from "../api/types";
import { loadViewers, viewer } from "../app/account";
import { Button, Check } from "../ui/controls";
import { formatDate, formatPercent } from "../ui/format";
import { useAction, useLoad } from "../ui/hooks";
import { Outcome, Simulated } from "../ui/states";

export function Models() {
  const path = `/viewers/${viewer.value.id}`;
  const [training, changing] = [useAction(), useAction()];
  const [newest, setNewest] = useState<ModelTrainingReport>();
  const models = useLoad((following) => getAll<ModelTrainingReport>(`${path}/models`, following), []);
  const trained =
    models.data?.flatMap(({ result, ...model }) => (result ? [{ ...model, result }] : [])) ?? [];

  const train = async (following: Following) => {
    setNewest(undefined);
    const { id } = await post<Work>(`${path}/models`);
    setNewest(await finished<ModelTrainingReport>(`/models/${id}`, following));
    models.reload();
    await loadViewers();
  };
  const choose = async (model_id: string | null) => {
    await put(`${path}/model`, { model_id });
    setNewest(undefined); // its message says what is in use
    await loadViewers();
  };
  const use = (model_id: string | null, name: string) =>
    viewer.value.model_id === model_id ? (
      <span class="grade good">In use</span>
    ) : (
      <Button label={`Use ${name}`} onClick={() => changing.run(() => choose(model_id))}>
        Use
      </Button>
    );

  return (
    <section class="card stack">
      <h2>Your model</h2>
      <p class="muted">
        It learns from your ratings, keeps, drops and marks, and takes over only if, on viewings that it has
        not seen, it beats chance and is clearly ahead of what you use now.
      </p>
      <div>
        <Button kind="primary" disabled={training.busy} onClick={() => training.run(train)}>
          Train a new version
        </Button>
      </div>
      <Outcome of={training} doing="Training" />
      <div role="status">{newest?.result && <p class="notice">{newest.result.message}</p>}</div>
      <ul class="ruled">
        {trained.map(({ id, created_at, result }, at) => (
          <li key={id} class="spread unwrapped">
            <div>
              <strong>Version {trained.length - at}</strong> {result.simulated && <Simulated />}
              <small>
                {formatDate(created_at)}
                {result.auc !== null && ` · ranked ${formatPercent(result.auc)} right when it was trained`}
                {result.simulated && " · scores only simulated recordings"}
              </small>
            </div>
            {use(id, `version ${trained.length - at}`)}
          </li>
        ))}
        <li class="spread unwrapped">
          <strong>The untrained score</strong>
          {use(null, "the untrained score")}
        </li>
      </ul>
      <Check
        checked={viewer.value.shares_data}
        onChange={(shares_data) => changing.run(() => patch(path, { shares_data }).then(loadViewers))}
      >
        Let other viewers' models on this server learn from me
        <small>
          They cannot see your recordings or ratings. Models trained after you withdraw leave you out.
        </small>
      </Check>
      {(changing.error || models.error) && <Outcome of={changing.error ? changing : models} doing="Saving" />}
    </section>
  );
}
