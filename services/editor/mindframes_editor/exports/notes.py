"""Markdown notes that suit Obsidian."""

import re
from urllib.parse import quote

import yaml

from mindframes_editor.exports.highlights import Card, Files, View
from mindframes_shared.domain.spans import total_s

# CommonMark's markup, and Obsidian's: #tags, [[links]], ==marks==, $maths$, %%comments%%, ^ids, key:: fields.
_MARKUP = re.compile(r"[\\`*_\[\]#|~=$%^]|:(?=[:/])|^[-+]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(view: View, name: str) -> Files:
    highlights = view.highlights
    folder = f"{name.removesuffix('.md')}-pictures"
    pictures = {number: f"{folder}/{number}.jpg" for number in view.pictures}
    properties = {
        "title": view.title,
        "source": highlights.link,
        "date": highlights.date,
        "moments": len(view.cards),
        "reel_seconds": round(total_s(highlights.moments)),
        "model": highlights.scores.model,
        "trust": highlights.scores.trust and round(highlights.scores.trust, 2),
        "simulated": highlights.scores.simulated,
        "tags": ["mindframes"],
    }
    front_matter = yaml.safe_dump(
        {key: value for key, value in properties.items() if value or (key == "trust" and value == 0)},
        allow_unicode=True,
        sort_keys=False,
    )
    blocks = [
        f"---\n{front_matter}---",
        f"# {_text(view.title)}",
        _text(" ".join([view.summary, *view.caveats])),
    ]
    for card in view.cards:
        blocks += _section(card, pictures.get(card.number))
    text = "\n\n".join(blocks) + "\n"
    return {name: text.encode(), **{path: view.pictures[number] for number, path in pictures.items()}}


def _section(card: Card, picture: str | None) -> list[str]:
    blocks = [f"## [{card.times}]({card.link})" if card.link else f"## {card.times}"]
    if picture:
        blocks.append(f"![Moment {card.number}]({quote(picture, errors='surrogateescape')})")
    if card.caption:
        blocks.append(f"*{_text(card.caption)}*")
    if card.words:
        blocks.append(f"> {_text(card.words)}")
    if card.note_lines:
        blocks.append("**My note:** " + "  \n".join(map(_text, card.note_lines)))
    if card.reasons:
        blocks.append("Why: " + _text(". ".join(card.reasons)) + ".")
    return blocks


def _text(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text)).translate(_ENTITIES)
