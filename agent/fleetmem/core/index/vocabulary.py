"""English that every search needs to know: words without meaning, and irregular forms."""

from __future__ import annotations

_STOP = """
a about above after again against all almost along already also although always am among an and
another any anybody anyone anything anyway are aren't around as at be became because been before
being below between both but by can can't cannot cant could couldn't did didn't do does doesn't
doesnt doing don't done dont during each either else etc even ever every everyone everything few for
from further get gets getting got gotten had hadn't has hasn't have haven't having he her here hers
herself hey hi him himself his how however i i'd i'll i'm i've if im in into is isn't it its itself
just let lets like may maybe me might mine more most much must my myself neither no nor not now of
often oh ok okay on once only onto or other others our ours ourselves over per perhaps please pls
quite rather really shall she should shouldn't since so some somebody someone something somewhere
still such than thank thanks that the their theirs them themselves then there these they they're
they've this those though through thus to too until up upon us very via was wasn't we we'd we'll
we're we've were weren't what whatever whats when whenever where whether which while who whom whose
why will with within without won't wont would wouldn't yeah yep yes yet you you'd you'll you're
you've your yours yourself
"""
_IRREGULAR = """
become:became begin:began:begun break:broke:broken bring:brought build:built buy:bought catch:caught
child:children choose:chose:chosen come:came draw:drew:drawn drink:drank eat:ate:eaten
fall:fell:fallen feed:fed feel:felt fight:fought find:found fly:flew:flown forget:forgot:forgotten
freeze:froze:frozen give:gave:given go:went:gone:goes grow:grew:grown hang:hung hear:heard
hide:hid:hidden hold:held index:indices keep:kept know:knew:known learn:learnt leave:left lose:lost
make:made mean:meant meet:met overwrite:overwrote:overwritten pay:paid rebuild:rebuilt
rewrite:rewrote:rewritten ride:rode run:ran say:said see:saw:seen sell:sold send:sent shoot:shot
show:shown sing:sang:sung sit:sat sleep:slept speak:spoke:spoken spend:spent stand:stood
steal:stole:stolen swim:swam take:took:taken teach:taught tell:told think:thought throw:threw:thrown
understand:understood wake:woke:woken wear:wore win:won write:wrote:written
"""

STOP_WORDS = frozenset(_STOP.split())
_FORMS = {
    form: forms for group in _IRREGULAR.split() for forms in [group.split(":")] for form in forms
}


def other_forms(word: str) -> list[str]:
    """Those that stemming does not find: "bought" for "buy"."""
    return [form for form in _FORMS.get(word, ()) if form != word]


def base_form(word: str) -> str:
    return _FORMS[word][0] if word in _FORMS else word
