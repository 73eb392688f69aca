"""How little a word says about a prompt's subject, and which words stand for each other.

The lists are general: written from knowledge of English, programming and system administration,
not drawn from any set of prompts.
"""

from __future__ import annotations

EVERYDAY_WEIGHT = 0.2
COMMON_WEIGHT = 0.5
ORDINARY_WEIGHT = 0.7

# Words of any request, whatever it is about.
_EVERYDAY = """
able actual actually add ago ahead allow alone amount answer anymore appear apply approach ask
assume available avoid away awesome back bad based basic begin behind believe best better big bigger
biggest bit break bring btw call care careful case cause certain change check choose clean clear
close come common complete confirm consider continue cool correct couple create current currently
day decide describe detail difference different directly double down due early easy edit eight end
enough ensure entire error exact exactly example except exist expect explain extra fail fair far
fast feel figure file fill final find fine finish first five fix follow forget four full general
give go good great guess half hand handle happen happy hard hear hello help high hmm hmmm hold hope
hour huge idea important improve include inside instead issue ive keep kind know large last late
later latest lead learn least leave left less likely line list little live long look lose lot low
lower lowest main make manage many matter mean mention mind minute miss moment month morning move
name near need never new newer newest next nice night nine nobody none normal note nothing notice
number obviously off old older oldest one open option order otherwise out outside own part past
people perfect pick place plan point possible prefer pretty previous probably problem proceed proper
provide put question quick read ready real reason recent remember remind remove rest result right
run same say second see seem send sense set seven several short show side similar simple single six
skip slow small somehow sometime soon sorry sort sound specific start stay step stop stuff suggest
suppose sure take talk tell ten thats theres thing think third three time today together tomorrow
tonight top total try turn twice two under understand unless update use useful usual wait walk want
way week weird well whole wonder word work worth write wrong year yesterday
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
property prs public publish pull purpose push python query queue quote raise random range rate raw
reach react readme rebase rebuild receive record recursive red reduce refactor reference refresh
regex register regular reject relate relative release reload remain remote rename render repeat
replace reply repo report repository request require reset resolve resource respond response restart
retry return reverse revert review rewrite risk role roll room root round route row rule runtime
rust safe sample saturday save scale schedule schema school scope score screen script scroll search
section secure security select self separate sequence serve server service session setting setup
shape share shell shift ship sign signal signature sit site size sleep slice smart snippet software
solution solve source space speak spec special speed spell spend split sql stable stack stage stand
standard state statement static status store story straight strategy stream strict string strip
strong struct structure stuck style submit success suite sum summarize summary sunday support swap
switch symbol sync syntax system tab table tag target task team temp template temporary term
terminal test text theme thread throw thursday ticket timeout timestamp tiny title todo toggle token
tool topic touch trace track traffic transform translate tree trigger trim trip true trust tuesday
tuple tweak type typescript typo ui undefined undo unique unit unknown unused upgrade upload upper
url usage user util utility valid validate validation value variable various verify version video
view visible visit wall warn warning watch water web website wednesday weekend weekly weight white
wide width win window wire worker workflow world wrap wrapper yaml zero
"""
# The rest of ordinary English. What is in none of the lists is taken for a name or a term of art.
_ORDINARY = """
ability abort absolute abstract abuse accident accurate achieve acknowledge acquire activate
activity adapt adapter addition admin administrator admit adopt adult advance advantage advertise
advise afford afternoon aggregate aim airport alarm album alert alias alive allocate allocation
alpha alphabet alter ambiguous analyse analyze anchor ancient angle angry animal animate animation
announce annoy annual anonymous apart apartment apologize apple appointment appreciate appropriate
approve approximate april architecture archive arithmetic arm army arrange arrow art artifact artist
aspect assemble assembly assess asset assist assistant associate asynchronous atomic attack
attention attic audience audio audit august authenticate authentication authority authorization
authorize automate automation autumn aware axis baby backend backlog backup backward badge bag bake
ball ban band bandwidth bank banner bare barrier baseline basement basket bath bathroom battery
battle bay beach beam bear beat beautiful bed bedroom beer beginner behave bell belong belt bench
benchmark bend benefit beta bias bicycle bike bill bind bird birth birthday bite blade blame blend
blind blink blob blog blood blow blur boat boil bold bone bonus bookmark boost boot border boring
borrow boss bother bottle bottleneck bounce boundary bowl boy brace bracket brain brand bread
breakfast breakpoint breath brick bridge brief bright broad broadcast brother brown browse brush
bubble bucket budget bulb bulk bullet bunch burn burst bus butter bypass cabinet cable cake calendar
calm camera camp campaign candidate canvas cap capability capable capacity capital caption career
carpet cart cascade cash cast casual cat catalog ceiling cell central centre century certificate
chair challenge charge chase chat cheat checkbox checklist checkout cheese chicken chief chip chunk
church ci circle circuit circular cite claim clarify classic classify clever climate climb clip
clipboard clock cloth cloud club clue cluster coach coast coat coffee coin collapse colleague
college collide collision colon combination comfort comma commercial communicate community compact
comparison compatible compete competition complain complexity complicated comply compose composition
compound comprehension compress compression compromise concatenate concern concise conclude concrete
concurrency concurrent conditional conference confidence confuse consequence conserve consist
consistent constraint construct consult consume consumer contact container continuous contract
contrast contribute controller convenient conversation conversion convince cook cookie coordinate
corner corporate correspond corrupt counter court coverage crack craft crawl crazy cream credential
credit crew crime criteria critical crop crowd cry cube culture cup curious currency cursor curve
dad damage dance danger dangerous dash dashboard database dataset daughter db deadline deadlock
debate debt decade december decimal decision deck decline decode decorate decorator decrease
dedicated defeat defend defer degrade degree delegate deliver delivery delta demand demonstrate
dense deny department deployment depth derive descend desert deserve desire desk desktop destination
destroy destructive detach determine diagnose diagram diet differ difficult dig digest digit digital
dimension dinner direction dirty disagree disappear disaster discard disconnect discount discover
discovery discuss discussion disease dish disk dismiss dispatch distance distinct distinguish
distribute distribution divide division dock doctor dog dollar domain dot doubt downstairs
downstream downtime drag drain drawer dream dress drift drill drink drive driver dropdown dual dummy
dump duration dust duty eager ear earn earth ease east echo economy edge edition editor education
effective efficient effort egg elapse elect electric electricity elegant eliminate embed emergency
emit emoji emotion emphasis employ employee emulate encounter encourage encrypt encryption enemy
energy enforce engage engineer enhance enjoy enterprise entity equation equipment equivalent erase
essay essential establish estimate euro evaluate eventually evidence exam examine exceed excellent
exchange excite exclude exclusive excuse execution exercise exhaust expense experiment expert expire
expiry explanation explicit explode exploit explore exponential eye fabric facility factor factory
fade fake fallback familiar famous fan fancy farm fashion fat fatal father fault favorite favourite
fear february fee feedback female fence fiction fight film finance financial finger fingerprint fire
firm fish fixture flaky flash flatten flavor flaw fleet flexible flight flip flood floor flower
flush fly fold forbid forecast foreign forest forever fork formal formula fortune forum foundation
fraction fragile fragment freedom freeze frequency frequent fridge frontend fruit fuel fun
functional fund funny furniture fuse fuzzy gain gallery garage garbage garden gas gate gateway
gather gauge gear gender generation genre gentle genuine geometry gesture ghost giant gift girl
github glance glass glitch glob glue gold govern government grab grace grade gradient gradual grain
grammar grand grant graphic grass gravity gray grey grocery gross ground growth guarantee guard
guest guideline guitar gun guy habit hack hair hall hallway halt hammer handler handshake hardware
harm hat hate headline health healthy heap heart heartbeat heat hero hierarchy highlight hill hint
hire hobby hole holiday honest hop horizontal horse hospital hotel hourly household hover hub hungry
hunt hurry hurt husband hybrid ice ideal identical identifier identify identity idiom idle illegal
illustrate imagine immediate immutable impact implicit imply impose impossible impress inch incident
income incoming incomplete incorrect increment incremental independent indicate indicator individual
indoor industry infer infinite influence inform infrastructure ingredient inheritance initialize
inject injection injury ink inner inspect inspire installation instant instruct instruction
instrument insurance intact integrate integrity intend intent interact interactive intercept
interest interfere intermediate intermittent internet interpret interpreter interrupt intersect
interval interview introduce invent inventory inverse invert invest investigate invisible invite
invoice invoke involve iron island isolate iteration iterator jacket jail jam january jar joke
journal journey joy judge juice july june junk justify kernel keyboard keyword kick king kit kitchen
knee knife knock knowledge lab lack ladder lady lag lake lambda lamp landscape lane laptop laser
latency laugh laundry law lawn lay lazy leader leaf league leak lean leap lease leather lecture leg
legacy legal legend lend lens lesson liberal licence license lid lie lifecycle lifetime lightweight
linear linter lip liquid listener literature login logo logout lonely lookup loose loss loud love
luck lunch macro mad magazine magic mail mailbox maintain maintenance male malformed manager
mandatory manifest manipulate manner manufacturer march marker market marry mask mass massive
material math matrix mature meal meaning meat mechanism media median medical medicine medium meeting
melt mental mesh mess metadata metal meter metric microphone middleware midnight mild mile military
milk million mirror mismatch mistake mobile moderate modular mom monitor mood moon mother motion
motor mount mountain mouse mouth movement movie multiply museum mutable mutate mute mutual mystery
nail naive namespace narrow nation natural nature navigate navigation neat necessary neck negative
negotiate neighbor neighbour nerve net neutral news newsletter noise noisy noon normalize north nose
notation notebook notification notify noun novel november numeric nurse obey objective obscure
observe obsolete obtain obvious occasion occupy occur ocean october odd official offline oil omit
ongoing online opaque operate opinion opponent opportunity oppose opposite optimal optimization
orange orbit ordinary organization organize orient origin orphan outage outcome outdated outdoor
outer outgoing outlet outline oven overall overhead overlap overlay overload overnight overwrite owe
owner ownership pace pack packet pagination pain paint palette pan pane panic parenthesis parity
park partial participate particle particular partition partner party passage passenger passive
password patient pause peace peak peer pen penalty pencil pending percent percentage perform period
periodic permanent permission permit persist persistent personal perspective pet phase philosophy
photo phrase physical physics piano pie pile pilot ping pink pipeline pitch pivot pixel pizza
placeholder plane planet plant plastic plate platform playback player playlist pleasant plenty plot
plug plugin plural pocket poem poetry pole police polish polite political poll pool poor pop popular
populate population popup port portable portal portion portrait pose positive postpone pot potential
pound pour powerful practical praise precede precise precision predicate predict preference premium
prerequisite presence presentation preserve preset president pressure pretend pride prime primitive
principal principle printer prior priority prison privacy privilege prize probability probe
procedure processor producer professional profit programming prohibit promote prone proof propagate
proportion proposal propose protect protection protocol prototype proud prove provider provision
proxy prune publisher pulse pump punch punctuation purchase pure purge purple puzzle qualify quality
quantity quarter queen quiet quit quiz quota race rack radio radius rail rain rank rapid rare ratio
rational ray reaction readable reader reality realize realm rear reasonable reboot recall receipt
receiver reception recipe recipient recognize recommend reconnect recover recovery recreate
rectangle recursion recycle redirect redo redundant refer refine reflect refund refuse regard
regenerate region registration registry regression regret regulation reinstall relation relationship
relax relay relevant reliable relief religion rely remark removal renew rent reorder repair
replacement replay replica replicate represent reproduce reputation requirement rescue research
resemble reserve resident resist resize resolution respect responsible responsive restaurant restore
restrict resume retail retain retention retire retrieve reuse reveal revenue revise revision revoke
reward rhythm rice rich ride ring rip rise river road robot robust rock rollback roof rope rotate
rotation rough router routine royal rub rubber rude rug ruin rush sad safety sail salad salary sale
salt sand sandbox sane sanitize satisfy sauce scalar scan scanner scare scatter scenario scene
scheduler scheme science scrape scratch screenshot screw sea seal season seat secondary secret
sector seed seek segment selection selector sell semantic semicolon senior sensitive sensor sentence
separator september sequential serial serialise serialize series serious settle severe severity
shade shadow shake shallow shame sharp shed sheet shelf shield shine shirt shock shoe shoot shop
shortcut shorten shot shoulder shout shower shrink shuffle shut shutdown sibling sick sidebar sight
significant silence silent silly silver simplify simulate simultaneous sing sink sister situation
skeleton sketch skill skin sky slash slide slider slight slip slope slot slug smell smile smoke
smooth snake snap snapshot snow social society sock socket soft soil solar soldier solid son song
soul soup south span spare sparse spawn speaker species specification specify spectrum speech sphere
spike spin spinner spirit splash spoil sport spot spread spreadsheet spring sprint square squash
squeeze staff stair stale stall stamp star startup starve station statistic steady steal steam steel
steer stem stick sticky stock stomach stone storage storm stove strange stranger street strength
stress stretch strike stripe stroke struggle stub student studio study stupid subject subscribe
subscription subsequent subset substitute subtitle subtle subtract succeed sudden suffer sufficient
suffix sugar suggestion suit summer sun sunrise sunset super supply suppress surface surprise
surround survey survive suspect suspend suspicious swallow sweep sweet swim swing swipe synchronize
synchronous tablet tackle tail talent tall tank tap tape taste tax tea teach teacher tear technical
technique technology teeth telephone television temperature tenant tend tension terminate terrible
territory texture theater theory thick thin thirty thousand threat threshold throat throttle
throughput thumb thumbnail tick tidy tie tier tight tile timeline timer tip tire tired toast toilet
tolerate tomato tone tongue toolbar tooltip tooth torch tough tour towel tower town toy trade
tradition trail train transaction transfer transient transition translation transmit transparent
transport trap trash travel traverse tray treat trend trial triangle trick tricky triple trivial
trouble troubleshoot truck truncate trunk truth tube tune tunnel tutorial twelve twenty twin twist
typical ugly ultimate unable unavailable uncle underline underlying underscore unexpected uniform
uninstall union unite universal universe university unlimited unlock unnecessary unreachable unsafe
unstable unsupported unusual upstairs upstream uptime urban urge urgent vacation vacuum vague valley
valve van vanish variant variation variety vary vault vector vegetable vehicle vendor verb verbose
verification vertical vice victim village violate violation virtual virus vision visitor visual
vital voice void volt voltage volume volunteer vote vulnerability wage wake wallet wander war
warehouse warm warranty wash waste wave weak wealth weapon wear weather wedding weekday welcome west
wet wheel whitespace widget wife wiki wild wildcard wind wine wing winner winter wipe wireless wise
wish wizard woman wood workaround workload workshop workspace worry worse worst wound writer yard
yellow yield young youth zip zone zoom
"""
_SYNONYMS = """
alert:notification:notify:alarm allowlist:whitelist bios:uefi:firmware block:ban:deny
calendar:appointment:caldav camera:cctv:nvr:doorbell car:ev:vehicle certificate:cert:tls:ssl:https
ci:pipeline:workflow:runner commit:git config:configuration:conf contact:carddav container:docker
cpu:processor crash:segfault cron:crontab:timer:schedule database:db delete:remove:rm:purge:wipe
dependency:package deploy:release:publish:rollout dhcp:lease directory:folder:dir disk:drive:hdd:ssd
dns:resolver:nameserver ebook:book:kindle email:mail:smtp env:environment
firewall:iptables:nftables:ufw gpu:nvidia:cuda hang:freeze:stuck:stall heating:thermostat:boiler
internet:wan:isp invite:signup:registration ip:address javascript:js kubernetes:k8s:k3s:kubectl
laptop:macbook:thinkpad:notebook latency:delay:ping light:lamp:bulb log:journal:syslog
login:signin:auth:authentication:sso memory:ram:oom movie:film music:album:song:audio mysql:mariadb
nightly:night:overnight offsite:cloud:b2:s3 password:passphrase:credential:passwd:secret
permission:chmod:chown phone:mobile:iphone:android photo:picture plug:socket:outlet
postgres:postgresql:psql:pg power:electricity:outage:blackout:mains:ups print:printer
prod:production reboot:restart repo:repository restore:recover retention:retain:history
samba:smb:cifs scan:scanner sd:microsd:emmc series:episode shell:bash:zsh shutdown:poweroff
slow:sluggish:lag solar:inverter:pv space:capacity:quota:storage static:fixed:reserved
subtitle:caption temperature:temp:thermal:overheat test:spec:pytest timezone:tz:utc transcode:encode
tv:television typescript:ts upgrade:update:bump vm:guest vpn:wireguard:tunnel
wifi:wireless:wlan:ssid
"""

_WEIGHTS = {
    **dict.fromkeys(_ORDINARY.split(), ORDINARY_WEIGHT),
    **dict.fromkeys(_COMMON.split(), COMMON_WEIGHT),
    **dict.fromkeys(_EVERYDAY.split(), EVERYDAY_WEIGHT),
}
_GROUPS = {
    word: words for group in _SYNONYMS.split() for words in [group.split(":")] for word in words
}
_ENDINGS = ("s", "es", "ies", "ed", "ied", "ing", "ly", "ily", "er", "est")
_SHORTEST_ROOT = {"s": 3, "er": 4, "est": 4}


def weight(word: str) -> float:
    """1 for a word that is in no list. Stemming the lists would take a hook too long."""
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
        if root == word or len(root) < _SHORTEST_ROOT.get(ending, 2):
            continue
        if ending in ("ies", "ied", "ily"):
            roots.append(root + "y")
        else:
            roots += [root, root + "e", root[:-1] if root[-1] == root[-2] else root]
    return roots
