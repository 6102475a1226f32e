"""Whose viewings the models of the first releases learnt from. Only their files say."""

import json
import zipfile
from contextlib import suppress

from mindframes_api.catalog import jobs as job_rows
from mindframes_api.catalog.records import ViewingRecord
from mindframes_api.pipeline.server import Server
from mindframes_shared.contracts.learning import MODEL
from mindframes_shared.storage.keys import job_key


def trace_older_models(server: Server) -> None:
    catalog = server.catalog
    for model in job_rows.untraced_models(catalog):
        with suppress(FileNotFoundError, zipfile.BadZipFile):
            with server.storage.open(job_key(model.id, MODEL)) as file, zipfile.ZipFile(file) as archive:
                trained_on = json.loads(archive.read("header.json")).get("trained_on", ())
            with catalog.transaction():
                viewings = catalog.find_all(ViewingRecord, trained_on).values()
                others = {one.id: one.viewer_id for one in viewings if one.viewer_id != model.viewer_id}
                job_rows.add_contributions(catalog, model.id, others)
                catalog.update(model, queued_at=model.created_at)
