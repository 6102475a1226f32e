"""A made-up lecture on bees, in parts that each make one point or none."""

import re
from itertools import pairwise

from mindframes_shared.domain.timeline import Cue, Span

WORDS_PER_S = 2.5
PARTS = {
    "greeting": """
        Good morning everyone, and welcome to the fourth lecture. Can you hear me at the back? Before we
        start there are a few announcements. The second homework on pollinator physiology is due on Friday
        at midnight. Late submissions lose ten percent. Office hours have moved to the entomology building
        on Thursday afternoon.
    """,
    "compass": """
        Honeybees navigate by using the sun as a compass. An internal circadian clock corrects the compass
        for the movement of the sun across the sky. It works even under cloud, because photoreceptors in
        the upper rim of the eye detect the pattern of polarised light. A forager can therefore hold a
        steady course for kilometres.
    """,
    "chat": """
        Um, yeah, so I was there last year, you know. I mean it was nice, I guess, yeah. We had a look
        around and stuff, and I don't know, you should go if you can. Okay, well, I didn't really do much.
        Right, yeah, anyway, you get the idea, I think. I don't know why I said that. Oh well, okay, there
        you go, never mind.
    """,
    "list": """
        Colonies collapse for three reasons. First, the varroa mite feeds on the fat body of larvae and
        spreads deformed wing virus. Infested workers emerge crippled and die within days. Beekeepers call
        this the parasitic mite syndrome. Second, well, you know, there is stuff that we put on the
        fields. I mean, yeah, you know what I mean. We do a lot of that, I guess, and you can see why.
        Okay, so I don't need to go on about that. Third, there is not much to eat out there. You know,
        you just don't get much of it now.
    """,
    "chat 2": """
        Well, I don't know if you saw that, but I did. Yeah, I mean, you know how things go. I was going
        to say something, and I can't think what. Oh no, wait, okay, I think I did say that. Yeah, yeah,
        so you know all that anyway, right. I guess we can leave that there, I don't mind, you know,
        whatever you want, really.
    """,
    "advert": """
        This episode is brought to you by Hivemattress. Hivemattress combines hexagonal memory foam with
        breathable organic cotton and temperature regulating graphite layers. Engineers designed every
        Hivemattress for spinal alignment and restorative sleep. Use the code BUZZ at checkout for twenty
        percent off your order.
    """,
    "reversal": """
        Early laboratory experiments measured the memory of foragers after doses of caffeine in nectar.
        The caffeinated foragers remembered floral odours three times as often as the controls.
        Researchers concluded that caffeinated nectar improves the harvest of the whole colony. But no,
        you know, they got that wrong. It just made them go back when there was nothing there, so they did
        worse.
    """,
    "trouble": """
        Sorry, the projector is not working again. Bear with me while I restart the laptop. Does anybody
        have an HDMI adapter for the replacement cable? Hang on, the microphone battery indicator is
        flashing as well. There we go, I think the slides are back, so thanks for your patience with the
        equipment in the auditorium.
    """,
    "dance": """
        A returning forager reports a food source with the waggle dance. The angle of the waggle run
        against gravity encodes the direction of the flowers relative to the sun. The duration of the
        waggle run encodes the distance, at roughly one second for each kilometre. Recruits decode the
        dance in darkness with their antennae.
    """,
    "chat 3": """
        Okay, so, yeah, I think I had something else here. You know, I always do this, I really do. I
        don't know, maybe I didn't put that in. Well, you can ask me, I guess, if you want. Yeah, no, I
        mean I don't mind at all, you know. Right, okay, so let me see, I don't think I need that now, so
        we are fine, I guess.
    """,
    "dance again": """
        The waggle dance is how a forager reports a food source. The angle of the waggle run against
        gravity encodes the direction relative to the sun. The duration of the run encodes the distance,
        roughly one second for a kilometre. Recruits decode the waggle dance with their antennae, in the
        darkness of the comb.
    """,
    "heat": """
        Winter clusters regulate their temperature by shivering the flight muscles. Workers in the core
        burn stored honey to keep the queen above twenty degrees. A dense mantle of older workers
        insulates the core like fur. A colony needs about twenty kilograms of honey to survive a northern
        winter on those terms.
    """,
}


def lecture(parts=PARTS):
    """A cue for each sentence, and where each part is."""
    cues, spans, time_s = [], {}, 1.0
    for name, text in parts.items():
        start_s = time_s
        for sentence in re.split(r"(?<=[.?]) ", " ".join(text.split())):
            cues.append(Cue(time_s, round(time_s + len(sentence.split()) / WORDS_PER_S, 2), sentence))
            time_s = round(cues[-1].end_s + 0.4, 2)
        spans[name] = Span(start_s, cues[-1].end_s)
    return tuple(cues), spans


CUES, SPANS = lecture()
DURATION_S = 20 * (CUES[-1].end_s // 20 + 1)


def recut(cues, n_words=7, change=str):
    """The same speech in cues that take no notice of sentences."""
    words = [
        (cue.start_s + cue.duration_s * match.start() / len(cue.text), change(match[0]))
        for cue in cues
        for match in re.finditer(r"\S+", cue.text)
    ]
    lines = [words[first : first + n_words] for first in range(0, len(words), n_words)]
    times_s = [*(line[0][0] for line in lines), cues[-1].end_s]
    return tuple(
        Cue(*times, " ".join(word for _, word in line))
        for line, times in zip(lines, pairwise(times_s), strict=True)
    )


def write_srt(path, cues=CUES):
    def clock(time_s):
        return f"00:{int(time_s // 60):02}:{time_s % 60:06.3f}".replace(".", ",")

    blocks = (f"{n}\n{clock(c.start_s)} --> {clock(c.end_s)}\n{c.text}\n" for n, c in enumerate(cues, 1))
    path.write_text("\n".join(blocks))
    return path


def parts_in(moments, share=0.5):
    """The parts of which the moments hold at least that share."""
    return [
        name
        for name, span in SPANS.items()
        if sum(max(min(m.end_s, span.end_s) - max(m.start_s, span.start_s), 0) for m in moments)
        >= share * span.duration_s
    ]
