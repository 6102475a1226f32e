import { useState } from "preact/hooks";
import { getAll, post, put } from "../api/http";
import type { Token, Video, Viewer } from "../api/types";
import { Button, Copyable, Field } from "../ui/controls";
import { type Fields, Form } from "../ui/Form";
import { useLoad } from "../ui/hooks";

export function Invite({ person }: { person: Viewer }) {
  const path = `/viewers/${person.id}`;
  const [link, setLink] = useState<string>();
  const [given, setGiven] = useState<string>();
  const videos = useLoad((following) => getAll<Video>("/videos", following), []).data ?? [];

  // The address that this browser reached is one that works, which the server cannot know of its own.
  const make = async () => setLink(`${location.origin}/#token=${(await post<Token>(`${path}/token`)).token}`);
  const give = async ({ text }: Fields) => {
    await put(`${path}/videos/${text("video")}`, {});
    setGiven(videos.find(({ id }) => id === text("video"))?.title);
  };

  return (
    <>
      <p class="muted">
        The link opens only this viewer's data, and the videos that they have added, watched or been given. It
        is shown once, and replaces any earlier link.
      </p>
      {link ? (
        <Copyable label="Their link" text={link} />
      ) : (
        <Form onSubmit={make} doing="Making it">
          <Button kind="primary">Make a new link</Button>
        </Form>
      )}
      {videos.length > 0 && (
        <Form onSubmit={give} doing="Giving">
          <div class="row bottom">
            <Field label="Give them a video">
              <select name="video">
                {videos.map(({ id, title }) => (
                  <option key={id} value={id}>
                    {title}
                  </option>
                ))}
              </select>
            </Field>
            <Button>Give</Button>
          </div>
          <small role="status">{given && `They can now open “${given}”.`}</small>
        </Form>
      )}
    </>
  );
}
