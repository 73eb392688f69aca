"""How little a word says about a prompt's subject, and which words stand for each other.

The lists are general: written from knowledge of English, programming and system administration,
not drawn from any set of prompts.
"""

from __future__ import annotations

EVERYDAY_WEIGHT = 0.2
COMMON_WEIGHT = 0.5

# Words of any request, whatever it is about.
_EVERYDAY = """
able actual actually add ago ahead allow alone amount answer anymore appear apply approach ask
assume available avoid away awesome back bad based basic begin behind believe best better big bit
break bring call care careful case cause certain change check choose clean clear close come common
complete confirm consider continue cool correct couple create current currently day decide describe
detail difference different directly double down due early easy edit eight end enough ensure entire
error exact exactly example except exist expect explain extra fail fair far fast feel figure file
fill final find fine finish first five fix follow forget four full general give go good great guess
half hand handle happen happy hard hear hello help high hold hope hour huge idea important improve
include inside instead issue keep kind know large last late later latest lead learn least leave left
less likely line list little live long look lose lot low main make manage many matter mean mention
mind minute miss moment month morning move name near need never new next nice night nine none normal
note nothing notice number off old one open option order otherwise out outside own part past people
perfect pick place plan point possible prefer pretty previous probably problem proceed proper
provide put question quick read ready real reason recent remember remind remove rest result right
run same say second see seem send sense set seven several short show side similar simple single six
skip slow small soon sorry sort sound specific start stay step stop stuff suggest suppose sure take
talk tell ten thing think third three time today together tomorrow tonight top total try turn twice
two under understand unless up update use useful usual wait walk want way week weird well whole
wonder word work worth write wrong year yesterday
"""
# Words with a subject, but one that comes up all the time.
_COMMON = """
accept access account across act action active address adjust advice affect age agent agree air
algorithm align alternative analysis annotation api app append application area argument array
arrive article assert assign async attach attempt attribute author auto automatic average await
background balance bar base batch behavior behaviour binary black blank block blue board body book
boolean bottom bound box branch broken browser buffer bug build bump bundle business busy button buy
byte cache calculate callback cancel capture car card carry catch category center chain chance
channel chapter char character chart cheap child choice city class clause cleanup cli click client
clone closure code codebase cold collect collection color colour column combine command comment
commit company compare compile compiler complex component compute computer concept condition config
configuration configure conflict connect connection console const constant constructor contain
content context control convention convert copy core cost count country course cover crash cross css
csv custom customer cut cycle daily dark data date dead deal debug declare deep default define
definition delay delete demo depend dependency deploy deprecated description design detect dev
develop developer development device dialog dict dictionary die diff dir direct directory disable
display doc docstring document documentation door download draft draw drop dry duplicate dynamic eat
effect element email empty enable encode endpoint engine english enter entry enum env environment
equal escape evening event exception execute exit expand expensive experience export expose express
expression extend extension external extract face fact failure fall false family feature feed fetch
field filter fit flag flat float flow focus folder font food footer force form format forward frame
framework free fresh friday friend front function future game gap generate generator generic git
global goal graph green grid group grow guide hang hash head header heavy height helper hide history
hit home hook host hot house html http human icon id ignore image implement implementation import
increase indent index info information inherit init initial inline input insert install instance
integer integration interface internal invalid item iterate java javascript job join js json jump
key kid kill label land language launch layer layout length letter level library life lift light
limit link lint listen literal load local location lock log logic loop machine major manual map
margin mark markdown master match max maximum measure meet member memory menu merge message method
middle migrate migration min minimal minimum minor mix mock modal mode model modern modify module
monday money monthly multiple music native nest network node null object offer office offset
operation operator optimize optional original output overflow override overview package pad page
pair panel paper paragraph parallel param parameter parent parse parser pass paste patch path
pattern pay payload performance person phone picture piece pin pipe plain play plus pointer policy
position post power pr practice prefix prepare present press prevent preview price primary print
private process produce product production profile program progress project promise prompt prop
property public publish pull purpose push python query queue quote raise random range rate raw reach
react readme rebase rebuild receive record recursive red reduce refactor reference refresh regex
register regular reject relate relative release reload remain remote rename render repeat replace
reply repo report repository request require reset resolve resource respond response restart retry
return reverse revert review rewrite risk role roll room root round route row rule runtime rust safe
sample saturday save scale schedule schema school scope score screen script scroll search section
secure security select self separate sequence serve server service session setting setup shape share
shell shift ship sign signal signature sit site size sleep slice smart snippet software solution
solve source space speak spec special speed spell spend split sql stable stack stage stand standard
state statement static status store story straight strategy stream strict string strip strong struct
structure stuck style submit success suite sum summarize summary sunday support swap switch symbol
sync syntax system tab table tag target task team temp template temporary term terminal test text
theme thread throw thursday ticket timeout timestamp tiny title todo toggle token tool topic touch
trace track traffic transform translate tree trigger trim trip true trust tuesday tuple tweak type
typescript typo ui undefined undo unique unit unknown unused upgrade upload upper url usage user
util utility valid validate validation value variable various verify version video view visible
visit wall warn warning watch water web website wednesday weekend weekly weight white wide width win
window wire worker workflow world wrap wrapper yaml zero
"""
_SYNONYMS = """
alert:notification:notify:alarm certificate:cert:tls:ssl:https config:configuration:conf
container:docker cpu:processor crash:segfault cron:crontab:timer:schedule database:db
delete:remove:rm:purge:wipe directory:folder:dir disk:drive:hdd:ssd dns:resolver:nameserver
email:mail:smtp env:environment firewall:iptables:nftables:ufw gpu:nvidia:cuda
hang:freeze:stuck:stall internet:wan:isp ip:address javascript:js kubernetes:k8s:k3s:kubectl
login:signin:auth:authentication:sso memory:ram:oom movie:film mysql:mariadb nightly:night:overnight
password:passphrase:credential:passwd permission:chmod:chown photo:picture
postgres:postgresql:psql:pg power:electricity:outage prod:production reboot:restart repo:repository
restore:recover samba:smb:cifs shell:bash:zsh shutdown:poweroff slow:sluggish:lag
space:capacity:quota temperature:temp:thermal:overheat timezone:tz:utc tv:television typescript:ts
upgrade:update:bump vm:guest vpn:wireguard:tunnel wifi:wireless:wlan:ssid
"""

_WEIGHTS = {
    **dict.fromkeys(_COMMON.split(), COMMON_WEIGHT),
    **dict.fromkeys(_EVERYDAY.split(), EVERYDAY_WEIGHT),
}
_GROUPS = {
    word: words for group in _SYNONYMS.split() for words in [group.split(":")] for word in words
}
_ENDINGS = ("s", "es", "ies", "ed", "ied", "ing", "ly", "ily", "er", "est")


def weight(word: str) -> float:
    """1 for a word that is in neither list. Stemming the lists would take a hook too long."""
    if word.isdigit():
        return EVERYDAY_WEIGHT if len(word) < 3 else COMMON_WEIGHT
    return next((_WEIGHTS[form] for form in _roots(word) if form in _WEIGHTS), 1.0)


def synonyms(word: str) -> list[str]:
    root = next((form for form in _roots(word) if form in _GROUPS), None)
    return [other for other in _GROUPS[root] if other != root] if root else []


def _roots(word: str) -> list[str]:
    """The word, and what it may be without its ending."""
    roots = [word]
    for ending in _ENDINGS:
        root = word.removesuffix(ending)
        if root == word or len(root) < (4 if ending in ("er", "est") else 2):
            continue
        if ending in ("ies", "ied", "ily"):
            roots.append(root + "y")
        else:
            roots += [root, root + "e", root[:-1] if root[-1] == root[-2] else root]
    return roots
