import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindframes_api.catalog.deletion import delete_videos
from mindframes_api.catalog.records import VideoRecord
from mindframes_api.catalog.search import in_passages, index, search
from mindframes_shared.domain.timeline import Cue
from tests.server.catalogs import empty_catalog
from tests.stack import TOKEN
from tests.support import mindframes_json

SAID = [
    "An octopus has three hearts.",
    "We met at the Café Zoë.",
    "NOT a drill: C++ AND more",
    "我喜欢章鱼的心脏",
    "Don't e-mail bees@hive.example about 3.14 <b>dances</b>",
    "ΟΚΤΑΠΟΔΙ, Осьминог, ऑक्टोपस, 문어",
]


@pytest.fixture(scope="module")
def catalog(column, tmp_path_factory):
    with empty_catalog(column, tmp_path_factory.mktemp("search")) as opening:
        (catalog := opening()).migrate()
        catalog.add(VideoRecord(id="v", title="A talk", duration_s=400))
        cues = [Cue(100 * at, 100 * at + 5, text) for at, text in enumerate(SAID)]
        index(catalog, "transcript", "v", None, cues)
        yield catalog


@pytest.mark.parametrize(
    ("typed", "starts_s"),
    [
        ("HEART octopus", [0]),
        ('"three hearts"', [0]),
        ("\u201chearts three\u201d", []),
        ("cafe zoe", [100]),
        ("three octo", [0]),
        ("octo three", []),
        ("a", [200]),
        ("NOT drill", [200]),
        ("c++ AND (more", [200]),
        ("章鱼", [300]),
        ("鱼章", []),
        ("octopus drill", []),
        ('* - " :', []),
        ("don't mail hive 14 b dancing", [400]),
        ("e-mail bees@hive.example 3.14", [400]),
        ("οκταποδι осьминог ऑक्टोपस 문어", [500]),
        ("x" * 3000, []),
    ],
)
def test_words_are_found_as_people_type_them(catalog, typed, starts_s):
    assert [hit["start_s"] for hit in search(catalog, typed, None, 10)] == starts_s


@given(st.text() | st.text(alphabet='"*^-+:(){} ANDORTE\0\uff02a'))
def test_any_text_is_a_query(catalog, typed):
    assert {hit["text"] for hit in search(catalog, typed, None, 10)} <= set(SAID)


def test_a_title_ranks_above_the_same_words_said_and_a_short_passage_above_a_long_one(catalog):
    catalog.add(VideoRecord(id="w", title="Another", duration_s=400))
    index(
        catalog, "transcript", "w", None, [Cue(1, 2, "A wombat digs."), Cue(3, 4, "A wombat" + " digs" * 30)]
    )
    index(catalog, "title", "w", None, [Cue(0, 0, "A wombat digs.")])
    assert [hit["start_s"] for hit in search(catalog, "wombats", None, 10)] == [0, 1, 3]
    delete_videos(catalog, ["w"])


def test_words_split_over_two_subtitles_share_a_passage():
    cues = [Cue(0, 3, "An octopus has"), Cue(3, 5, "three\nhearts."), Cue(60, 62, "Later.")]
    assert list(in_passages(cues)) == [Cue(0, 5, "An octopus has three hearts."), Cue(60, 62, "Later.")]


def test_search_reaches_transcripts_moments_and_notes_but_only_ones_own(stack, talk, eeg):
    client = stack.client
    video = client.upload_video(talk)
    subtitles = "1\n00:00:45,000 --> 00:00:50,000\nThe quokka smiles.\n"
    stack.http.put(f"/videos/{video.id}/transcript", files={"file": subtitles}).raise_for_status()
    mine, theirs = (client.create_viewing(video.id, name) for name in ("searcher", "bystander"))
    client.upload_recording(mine.id, eeg)
    note = client.edit(mine.id, "add", 100, 110, note="Ask about the quokka")
    client.make_reel(mine.id, length="40%")

    hits = mindframes_json("search", "quokkas", "--server", f"{stack.url}/#token={TOKEN}")["hits"]
    assert sorted(hit["kind"] for hit in hits) == ["moment", "note", "transcript"]
    assert hits[-1]["link"] == f"{stack.url}/?video={video.id}#t=45"

    def kinds_seen_by(viewer_id):
        http = stack.http_as(client.request("POST", f"/viewers/{viewer_id}/token")["token"])
        return {hit["kind"] for hit in http.get("/search?q=quokka").json()["items"]}

    assert kinds_seen_by(theirs.viewer_id) == {"transcript"}
    assert kinds_seen_by(client.request("POST", "/viewers", json={"name": "stranger"})["id"]) == set()
    client.request("DELETE", f"/viewings/{mine.id}/edits/{note.id}")
    assert kinds_seen_by(mine.viewer_id) == {"transcript", "moment"}
    client.request("DELETE", f"/videos/{video.id}")
    assert client.search("quokka") == []
