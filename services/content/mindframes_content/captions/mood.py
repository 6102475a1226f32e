"""The built-in emotion stream: which emotion word fits a picture, and where in a sentence it may stand.

A word goes before a noun only if it is listed for that kind of noun, which is what rules out "an angry
plane" and any verdict on a person. Otherwise it describes the scene. The places of the words in valence
and arousal, and the lists of nouns, are model-labelled.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mindframes_content.captions.vocabulary import PEOPLE, WORDS, article_for, word_set, words_of
from mindframes_content.tracks.heads import Floats, load_head

DEFAULT_WEIGHT = 0.6
# The stream is silent between the first pair of valences, and sure of itself beyond the second.
NEUTRAL = (0.0, 0.08)
CLEAR = (-0.085, 0.18)
# Below this arousal both pairs move apart: a desk or a slide needs more valence to count as a feeling.
DULL_AROUSAL = -0.1
DULLNESS_MARGIN = 0.6
CONTENT_GAIN = 40  # SigLIP's cosines differ by hundredths
NOUN_BONUS = 0.7  # "a calm lake" reads better than "a calm scene: a lake"


@dataclass(frozen=True)
class Word:
    text: str
    valence: float
    arousal: float
    describes: str  # kinds of noun, and of frame: "scene" or "portrait"


PALETTE = (
    Word("happy", 0.5, 0.0, "person pet scene portrait"),
    Word("joyful", 0.6, 0.2, "person scene"),
    Word("cheerful", 0.45, -0.05, "person flower scene portrait"),
    Word("delightful", 0.45, -0.05, "food flower scene"),
    Word("peaceful", 0.4, -0.25, "place scene"),
    Word("calm", 0.3, -0.3, "place scene portrait"),
    Word("beautiful", 0.6, 0.0, "place flower wildlife"),
    Word("lovely", 0.5, -0.15, "place flower"),
    Word("cute", 0.5, 0.0, "pet wildlife"),
    Word("adorable", 0.65, 0.1, "pet"),
    Word("amazing", 0.4, 0.3, "scene"),
    Word("fascinating", 0.2, 0.1, "wildlife scene"),
    Word("sad", -0.35, -0.1, "person pet scene portrait"),
    Word("gloomy", -0.2, -0.2, "place scene"),
    Word("angry", -0.3, 0.2, "person pet portrait"),
    Word("worried", -0.25, 0.0, "person"),
    Word("scared", -0.3, 0.2, "person"),
    Word("frightening", -0.3, 0.25, "threat weapon scene"),
    Word("terrible", -0.7, 0.2, "threat scene"),
    Word("nasty", -0.3, -0.05, "filth"),
    Word("disgusting", -0.5, 0.0, "filth"),
)
NOUNS = {
    "person": PEOPLE,
    "pet": word_set("dog puppy cat kitten rabbit hamster ferret pony"),
    "wildlife": word_set(
        "bird penguin seal deer fox squirrel monkey panda zebra horse lamb duck owl butterfly"
    ),
    "place": word_set("""
        lake river sea ocean beach coast island waterfall forest woods meadow garden park valley mountain
        landscape sky sunset sunrise rainbow village cemetery graveyard
    """),
    "flower": word_set("flower bouquet rose tulip sunflower blossom"),
    "food": word_set("cake cupcake dessert pie meal picnic"),
    "threat": word_set("""
        fire wildfire explosion tornado storm hurricane flood crash accident wreck collision battle
    """),
    "weapon": word_set("gun rifle pistol shotgun firearm weapon bomb snake spider shark"),
    "filth": word_set("garbage trash rubbish dump landfill mess toilet sewage cockroach mold"),
}
# A person is given a feeling only where the facts show one, by whether it is pleasant.
EXPRESSIONS = {
    True: word_set("smile smiles smiling laughing grinning hugging kissing playing celebrating dancing"),
    False: word_set("crying tears frown frowning screaming shouting yelling grimacing"),
}
_FACES = word_set("face faces expression portrait selfie")
_ARTICLES = word_set("a an the")
_COUNTS = word_set("two three four five some several many various")
_LINKS = word_set("""
    of in on at with and or that which who is are by near over under against from to for into through
    behind beside between during inside outside along across around above below next surrounded covered
""")


@dataclass(frozen=True)
class Proposal:
    word: str
    position: int  # of the word that it goes before
    frames_scene: bool = False


def strength(valence: float, arousal: float) -> float:
    """The probability that the emotion stream puts on its word; the rest follows the fact stream."""
    margin = DULLNESS_MARGIN * max(0.0, DULL_AROUSAL - arousal)
    edges = (CLEAR[0] - margin, NEUTRAL[0] - margin, NEUTRAL[1] + margin, CLEAR[1] + margin)
    return float(np.interp(valence, edges, (1, 0, 0, 1)))


def proposals(words: Sequence[str], valence: float, arousal: float, features: Floats) -> list[Proposal]:
    """Words of the right sign, each with a place where it may stand, the most fitting first."""
    content = dict(zip(WORDS, load_head("emotions")(features).tolist(), strict=True))
    is_pleasant = valence > sum(NEUTRAL) / 2
    said = set(words_of(" ".join(words).replace("'s", "")))
    shows_feeling = bool(said & EXPRESSIONS[is_pleasant])
    # Where a face is all there is, "a frightening scene" would be a verdict on it.
    frame = "portrait" if said & PEOPLE and said & _FACES else "scene"
    places = [(at, kind) for at, kind in _nouns(words) if kind != "person" or shows_feeling]
    scored = []
    for word in PALETTE:
        if (word.valence > 0) != is_pleasant:
            continue
        fit = CONTENT_GAIN * content[word.text] - 3 * math.hypot(
            word.valence - valence, word.arousal - arousal
        )
        kinds = word.describes.split()
        scored += [(fit + NOUN_BONUS, Proposal(word.text, at)) for at, kind in places if kind in kinds]
        if frame in kinds:
            scored.append((fit, Proposal(word.text, 0, frames_scene=True)))
    return [proposal for _, proposal in sorted(scored, key=lambda pair: -pair[0])]


def vote(
    words: Sequence[str], certainty: Sequence[float], offered: Sequence[Proposal], share: float
) -> list[str]:
    """Average the streams where they differ, and let the first emotion word that wins stand.

    `share` is the weighted probability of the emotion word. The fact stream keeps the rest, and is never
    shown the word, so every fact that follows is as it would have been.
    """
    for proposal in offered if words else ():
        if share > (1 - share) * certainty[proposal.position]:
            before, after = list(words[: proposal.position]), words[proposal.position :]
            if proposal.frames_scene:
                return [article_for(proposal.word), proposal.word, "scene:", *after]
            if before and before[-1] in ("a", "an"):
                before[-1] = article_for(proposal.word)
            return [*before, proposal.word, *after]
    return list(words)


def _nouns(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Where an adjective can go, and the kind of noun it would describe. "A dog owner" is not a dog."""
    for start, previous in enumerate(["a", *words[:-1]] if words else []):
        if previous not in _ARTICLES | _COUNTS | {"of"} or words[start] in _ARTICLES | _COUNTS:
            continue
        for at in range(start, min(start + 3, len(words))):
            word = words[at].rstrip(",")
            if word in _LINKS or not word.isalpha():
                break
            following = words[at + 1] if at + 1 < len(words) and words[at] == word else "and"
            if following in _LINKS or following.endswith("ing"):
                forms = {word, word.removesuffix("s"), word.removesuffix("es"), word.replace("ies", "y")}
                yield from ((start, kind) for kind, nouns in NOUNS.items() if forms & nouns)
                break
