"""Model-labelled texts that redaction must change, and must not. See `plant` for the fields."""


def _cases(lines):
    """One a line; ⏎ stands for a line break inside one."""
    return [line.replace("⏎", "\n") for line in lines.strip().splitlines()]


ODD_PASSWORDS = (
    *("hunter2", "Tr0ub4dor&3", "P@ssw0rd!", "sunflower", "Summer2026!", "blue-otter-lamp-42"),
    *(
        "xK9#mP2$vL8",
        "84629173",
        "pässwörd99",
        "QwErTyUiOp",
        "a+b/C9d==",
        "s3cr3t_p4ss",
        "k9(Lm*2x",
    ),
    *("Winter.2026", "$uper$ecret9", "!Qaz2wsx", "Xy[7]zz%q", "Correct-Horse-Battery", "Ab(9xQ2z"),
)

PASSWORD_PLACES = _cases(r"""
export DB_PASSWORD=%s && ./run
  password: %s⏎  user: me
password = %s⏎user = me
{"db": {"password": "%s", "port": 5432}}
<password>%s</password>
mount -o username=me,password=%s,uid=1000 //nas/a /mnt
mysql -u root -p%s app
sshpass -p '%s' ssh -p 2222 nas
mosquitto_sub -h nas -p 1883 -u ha -P %s -t a
curl -su admin:%s http://nas
restic --password %s snapshots
smbclient -U 'me%%%s' -L nas
echo '%s' | sudo -S ls
redis://:%s@cache:6379/0
My password is %s.
the password for the router is %s, by the way
""")

SECRETS = _cases(r"""
PING⏎AUTH {password}⏎GET a
AUTH default {password}
127.0.0.1:6379> auth "{password}"⏎OK
tailscale up --authkey=tskey-auth-k{alnum:10}CNTRL-{alnum:32} --ssh
TS_AUTHKEY: "tskey-client-{alnum:12}-{alnum:30}?ephemeral=false"
wg set wg0 peer abc preshared-key <(echo {alnum:43}=)
/interface wireguard add private-key="{alnum:43}=" name=wg0
pm_api_token_secret = "{hex:8}-aaaa-4bbb-8ccc-{hex:12}"
PBS_PASSWORD='{password}' proxmox-backup-client backup
pct create 101 local:vztmpl/d.tar --password {password} --cores 2
qm set 100 --cipassword {password}
ansible-playbook site.yml -e "ansible_ssh_pass={password}"
ansible_password={password} ansible_user=pi
rtsp://admin:{password}@10.0.0.40:554/stream1
redis://:{password}@cache:6379/0
mongodb+srv://root:{password}@c0.example.net/?w=1
curl -H "X-Api-Key: {hex:32}" sonarr:8989/api
curl -H 'X-Plex-Token: {alnum:20}' plex
PLEX_CLAIM=claim-{alnum:20}
curl "http://pi.hole/admin/api.php?summary&auth={hex:64}"
https://www.duckdns.org/update?domains=lab&token={hex:8}-aaaa-4bbb-8ccc-{hex:12}&ip=
-H "PRIVATE-TOKEN: {alnum:20}"
-H "X-Vault-Token: s.{alnum:24}"
-H "X-Auth-Key: {hex:37}"
Proxy-Authorization: Basic {alnum:28}
{{"auths":{{"ghcr.io":{{"auth":"{alnum:40}"}}}}}}
client-key-data: {alnum:120}
BORG_PASSPHRASE="{password}" borg create
B2_ACCOUNT_KEY=K00{alnum:28}
aws_secret_access_key = {alnum:40}
MINIO_ROOT_PASSWORD: {password}
FTLCONF_webserver_api_password: '{password}'
ADMIN_TOKEN={alnum:48}
NEXTAUTH_SECRET={alnum:32}
N8N_ENCRYPTION_KEY={alnum:24}
  psk="{password}"
wifi_password: "{password}"
MONITOR ups@localhost 1 upsmon {password} primary
machine nas.lan login me password {password}
username=me⏎password={password}⏎domain=LAB
[smtp.gmail.com]:587 me@gmail.com:{password}
dns_cloudflare_api_token = {alnum:40}
cloudflared service install eyJhIjoi{alnum:100}
secret "{alnum:43}=";
smbclient -U 'me%{password}' -L nas
wget --http-password={password} x
wget --user me --password {password} x
psql "host=db user=app password={password}"
gpg --batch --passphrase {password} -d a.gpg
keytool -storepass {password} -list
echo -n "{password}" | cryptsetup luksOpen /dev/sda1 d
docker run -e MYSQL_ROOT_PASSWORD={password} mysql
vault login hvs.{alnum:24}
vault kv put secret/db password={password}
net user admin {password} /add
plink -pw {password} me@nas
my sudo password is {password}, go ahead
the wifi pw is {password}
root pw: {password}
creds are admin:{password}
user admin, pass {password}
Login with admin / {password}
I set the Grafana admin password to "{password}".
the password to the NAS is: {password}
Password - {password}
password → {password}
Here's my token {alnum:40} use it
**Password:** `{password}`
| admin | password | {password} |
PASSWORD IS {password}
The password I use is {password}
{password} is the password
'{password}' is my root password
The password for user bob on the router is {password} ok
use passphrase {password} when asked
The bearer token is {alnum:32}
{{'db_pass': '{password}'}}
$dbpassword = '{password}';
'dbpassword' => '{password}',
<add key="SmtpPassword" value="{password}" />
<user name="a" password="{password}"/>
set system login user me authentication plaintext-password {password}
/user add name=me password={password}
tgram://123456789:AA{alnum:33}/55
sk-ant-api03-{alnum:90}AA
sk-proj-{alnum:60}
"refresh_token":"{alnum:40}"
ssh-keygen -p -P {password} -N ""
rcon-cli --password {password} list
mqtt_pass {password}
password {password};
GOTIFY=https://push.lan/message?token={alnum:15}
RESTIC_REPOSITORY=rest:https://me:{password}@nas:8000/
export BW_SESSION="{alnum:86}=="
nextcloud occ user:add --password={password}
curl --user admin:{password} x
curl -d 'username=root@pam&password={password}' pve
curl -d '{{"pw":"{password}"}}' x
the recovery code is {alnum:5}-{alnum:5}-{alnum:5}
TOTP secret: {upper:32}
mysql --user=root --password={password}
zfs passphrase = {password}
use access key AKIA{upper:16} for the bucket
aws_secret_access_key = {alnum:20}/{alnum:19}
aws configure set aws_secret_access_key {alnum:40}
github_pat_{alnum:22}_{alnum:59}
sk-ant-api03-{alnum:40}-{alnum:50}
sk-proj-{alnum:12}_{alnum:12}-{alnum:12}
xoxb-{digits:12}-{digits:12}-{alnum:24}
"line one\nghp_{alnum:36}"
tailscale up --authkey=tskey-auth-{alnum:12}-{alnum:32}
tailscale up --auth-key {hex:48}
the peer has PrivateKey = {alnum:43}= in wg0.conf
PresharedKey=/{alnum:42}=
  private key: {alnum:43}=
https://api.telegram.org/bot123456789:AA{alnum:33}/sendMessage
https://hooks.slack.com/services/T0001/B0002/{alnum:24}
https://hc-ping.com/{hex:8}-1a2b-4c3d-8e4f-{hex:12}
http://kuma.lan/api/push/{alnum:10}?status=up
http://plex:32400/library?X-Plex-Token={alnum:20}
http://sonarr/api/v3/series?apikey={hex:32}&page=2
https://www.duckdns.org/update?domains=lab&token={hex:8}-1a2b-4c3d-8e4f-{hex:12}&ip=
otpauth://totp/me?secret={upper:32}&issuer=Lab
git clone https://oauth2:{alnum:20}@git.lan/a.git
https://me@example.com:{password}@dav.lan/files
rtsp://admin:{password}@{password}@192.168.1.20:554/stream
amqp://app:1234{password}/{password}@mq/vhost
curl -H "X-Api-Key: {hex:32}" http://radarr
curl -H 'PRIVATE-TOKEN: {alnum:20}' git.lan
curl -H "Authorization: token {hex:40}" git.lan
{{"Authorization": "Bearer {alnum:18}"}}
Authorization: MediaBrowser Token="{hex:32}"
Set-Cookie: session={alnum:30}; Path=/; HttpOnly
curl -b 'theme=dark; remember={alnum:30}' nas
PGPASSWORD={password} psql -h db
MYSQL_PWD={password} mysql
SECRET_KEY_BASE={hex:64}
DB_PASSWORD_PROD={password}
PASSWORD_ADMIN={password}
APP_KEY=base64:{alnum:43}=
WEBPASSWORD={password}
CF_DNS_API_TOKEN={alnum:40}
MEILI_KEY={hex:40}
PROXMOX_TOKEN_SECRET={hex:8}-1a2b-4c3d-8e4f-{hex:12}
Environment="SMTP_PASS={password}"
      - GF_SECURITY_ADMIN_PASSWORD={password}
ansible_become_pass: {password}
spring.datasource.password={password}
clientSecret: '{alnum:24}',
password: str = "{password}"
const apiKey = "{alnum:24}";
connect(user="me", passwd="{password}")
os.environ["API_TOKEN"] = "{alnum:24}"
'password' => '{password}',
//registry.lan/:_authToken={alnum:36}
{{"auths": {{"registry.lan": {{"auth": "{alnum:28}"}}}}}}
    client-key-data: {alnum:200}
api:⏎  encryption:⏎    key: "{alnum:43}="
password:⏎  {password}
{{"Name": "DB_PASSWORD", "Value": "{password}"}}
<add key="ApiKey" value="{hex:32}" />
<Setting name="password">{password}</Setting>
AccountName=lab;AccountKey={alnum:86}==;EndpointSuffix=core
**Password:** {password}
- **Password**: `{password}`
| password | {password} |
psk="{password}"
machine nas login me password {password}
user: admin pass: {password}
Unseal Key 1: {alnum:44}
kubectl create secret generic db --from-literal=password={password}
kubeadm join 10.0.0.1:6443 --token {hex:6}.{hex:16}
docker exec db mariadb-dump -uroot -e "show tables; select 1" -p'{password}'
mysqldump \⏎  -u root \⏎  -p{password} app
sshpass -p{password} scp a nas:
["sshpass", "-p", "{password}", "ssh"]
ipmitool -I lanplus -H bmc -U ADMIN -P {password} power on
htpasswd -nbB admin {password}
htpasswd -B -b -c users admin {password}
mosquitto_passwd -b /mosquitto/passwd ha {password}
wget --http-password={password} nas
keytool -storepass {password}
nmcli con modify Home wifi-sec.psk {password}
printf '%s\n' "{password}" | docker login -u ci --password-stdin
echo root:{password} | sudo chpasswd
echo -e "{password}\n{password}" | smbpasswd -a me
ALTER USER postgres WITH PASSWORD '{password}';
alter user 'a'@'%' identified with mysql_native_password by '{password}';
pihole -a -p {password}
pihole setpassword {password}
docker run -v a:/b vaultwarden -e ADMIN_TOKEN='$argon2id$v=19$m=65540,t=3,p=4${alnum:22}${alnum:43}'
basicauth.users=admin:$$2y$$05$${alnum:53}
admin:$apr1${alnum:8}${alnum:22}
the router admin password is {password} by the way
The NAS password's {password}
the password I use for grafana is "{password}"
Password for admin: {password}
root pw is {password}
the pass is {password}
The password is now {password}.
wifi password - {password}
my sudo password on nas.lan is: {password}
sign in with admin and the password `{password}`
here's my API key: {alnum:32}
the token is {hex:40} for the repo
my key is {alnum:32}
credentials are admin:{password}
the db password (postgres) is {password}
the password for the admin account on the controller in the garage is {password}
Here's the token:⏎⏎```⏎{alnum:32}⏎```
#define WIFI_PASSWORD "{password}"
vault operator unseal {alnum:44}
glpat-{alnum:9}-{alnum:10}
""")

INNOCENT = _cases(r"""
AUTH FAILED
AUTH failed
AUTH is broken
AUTH required
AUTH middleware
AUTH not working
AUTH LOGIN PLAIN
AUTH CRAM-MD5
AUTH XOAUTH2
AUTH error 401
AUTH <password>
AUTH $REDIS_PASSWORD
AUTH takes one argument in Redis 5
auth required pam_unix.so
Send AUTH first
git checkout {hex:40}
fixed in commit {hex:7}; token handling moved to auth.py
UUID={hex:8}-aaaa-4bbb-8ccc-{hex:12} /mnt btrfs defaults 0 0
ssh -p 2222 admin@192.168.1.20
scp -P 22 a root@nas.lan:/srv/secrets/token.txt
docker run -p 8080:80 -u 1000:1000 app
mkdir -p /srv/passwords
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{alnum:43} me@desk
peer: {alnum:43}=⏎  endpoint: 10.0.0.2:51820
public key: {alnum:43}=⏎  private key: (hidden)
wg set wg0 private-key /etc/wireguard/key peer {alnum:43}=
PrivateKey = $WG_KEY
curl -H "Authorization: Bearer $TOKEN" x
curl -u "$USER:$PASS" x
postgres://app:${{DB_PASS}}@db/app
mysql -u root -p"$MYSQL_ROOT_PASSWORD" app
sshpass -p "$PW" ssh nas
sshpass -f /root/pw ssh nas
password: !secret wifi_password
POSTGRES_PASSWORD_FILE: /run/secrets/db
secretName: grafana-admin
secretKeyRef:⏎  name: db⏎  key: password
git@github.com:me/lab.git
ssh://git@git.lan:2222/me/lab.git
http://[fd00::1]:8080/a@b
mac aa:bb:cc:dd:ee:ff and fe80::1%eth0
The password is in the .env file.
Is the password correct?
The token expired yesterday.
I forgot my password for Proxmox 8.2
Change the password of user pi4 tomorrow
The password prompt appears twice
password authentication is disabled on nas01
The API key is invalid (HTTP 401).
the key is /etc/ssl/private/a.key
The second pass is 3x faster.
GPU passthrough: vfio-pci
proxy_pass http://127.0.0.1:8096;
bypass=true
sudo passwd alice
grep -i password /etc/app.conf
grep -rn "password=" src/
cat /etc/passwd | cut -d: -f1
input_tokens: 123456
token = get_token(user)
def login(user, password):
if password == other:
gpg --recv-keys {hex:40}
key: ctrl+shift+p
ssh_key_name: desk-2026
restic --password-file /root/.pw snapshots
docker login -u me --password-stdin
tailscale up --auth-key file:/run/ts
session id {hex:8}-aaaa-4bbb-8ccc-{hex:12}
The secret is stored in k8s-secrets2.
The password is at /root/creds
The secret was added in commit {hex:40}
The token is in commit {hex:12}
Host key verification failed.
password_hash = bcrypt(pw)
the password for 192.168.1.1 is wrong
Enter passphrase for key '/home/me/.ssh/id_ed25519':
root@10.0.0.5's password: Permission denied
private key for 10.0.0.5 is missing
PWD=/srv
ssh-keygen is the tool; nginx2 is the password manager's proxy
Login with SSO / OAuth2
commit {hex:40} fixed the token refresh
The key commit is {hex:40}.
session {hex:8}-1a2b-4c3d-8e4f-{hex:12} on 192.168.1.10:8006, fe80::1, aa:bb:cc:dd:ee:ff
image: nginx@sha256:{hex:64}
key: {hex:8}-1a2b-4c3d-8e4f-{hex:12}
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{alnum:48} me@desk
sk-ssh-ed25519@openssh.com AAAA{alnum:60}
PublicKey = {alnum:43}=
  public key: {alnum:43}=
PrivateKey = (hidden)⏎PublicKey = {alnum:43}=
PrivateKey = <private key>
SSH_KEY="ssh-rsa AAAA{alnum:60}"
ED25519 key fingerprint is SHA256:{alnum:43}.
gpg --recv-key {hex:40}
apt-key adv --recv-keys {hex:16}
signingkey = {hex:16}
recipient: age1{hex:58}
-----BEGIN PUBLIC KEY-----⏎{alnum:64}⏎-----END PUBLIC KEY-----
-----BEGIN CERTIFICATE-----⏎{alnum:64}⏎-----END CERTIFICATE-----
It starts with -----BEGIN OPENSSH PRIVATE KEY----- and must have mode 600.
certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t{alnum:60}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD="${{DB_PASSWORD}}"
PASSWORD=${{PASSWORD:?must be set}}
token: ${{{{ secrets.GITHUB_TOKEN }}}}
password: "{{{{ vault_db_password }}}}"
TOKEN=$(cat /run/secrets/token)
TOKEN=`cat token.txt`
password: !secret mqtt_password
set PASSWORD=%PASSWORD%
API_KEY=<your-api-key>
API_KEY=your_api_key_here
API_KEY=YOUR_API_KEY
OPENAI_API_KEY=sk-...
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
password: ********
PASSWORD=
PASSWORD= ./run
password: ""
password:⏎  secretKeyRef: db
RESTIC_PASSWORD_FILE=/etc/restic/password
SSH_KEY=~/.ssh/id_ed25519
ssl_certificate_key: /etc/ssl/private/lab.key
private_key: certs/server.pem
PWD=/home/dev/src OLDPWD=/Volumes/Data
PasswordAuthentication no
PermitRootLogin prohibit-password
dev ALL=(ALL) NOPASSWD: ALL
passwd: files systemd
passwd: password updated successfully
cat: /etc/passwd: Permission denied
[sudo] password for dev:
[sudo] password for dev: Sorry, try again.
dev@nas's password: Permission denied, please try again.
Access denied for user 'root'@'localhost' (using password: YES)
FATAL: password authentication failed for user "app"
Failed password for root from 10.0.0.5 port 22 ssh2
secretName: wildcard-tls
existingSecret: db-credentials
secret: my-app-tls
token_type: bearer
max_tokens=4096
MAX_TOKENS=4096 TOKEN_TTL=3600
"input_tokens": 123456789012
tokenizer=cl100k_base
key=value
sort --key=2,2n
CACHE_KEY=v2-deps-linux
proxy_pass http://127.0.0.1:8080;
tests: 12 pass, pass: 120, fail: 0
--- PASS: TestLogin2FA (0.00s)
--- PASS: TestParse/empty_input (0.00s)
token = get_token()
password = getpass.getpass("Password: ")
password = input("Enter password: ")
def login(user: str, password: str) -> None:
password: Optional[str] = None
password: string;
self.password = password
connect(user=user, password=db_password)
connect(password=secret, host=host)
token = os.environ["TOKEN"]
API_KEY = os.getenv("API_KEY")
SECRET_KEY = settings.SECRET_KEY
const token = process.env.API_TOKEN;
token = response.json()["access_token"]
secret = base64.b64decode(raw)
token := oauth2.Token{{}}
password: req.body.password,
if password == expected:
print("password: " + password)
headers = {{"Authorization": f"Bearer {{token}}"}}
curl -H "Authorization: Bearer $TOKEN" nas
Authorization: Bearer <token>
Use Bearer authentication for the API.
authorization failed: 401
postgres://app:${{DB_PASSWORD}}@db/app
postgres://user:password@host/db
ssh://git@git.lan:2222/me/app.git
git@github.com:me/app.git
http://nas:8080/users/me@example.com
https://registry.lan:4873/@scope/package
https://git.lan/me/app/commit/{hex:40}?page=2&sort=key
ssh -p 2222 nas && mkdir -p /srv/a && cp -pr a b
docker run -p 8080:80 -u 1000:1000 nginx
docker run --name mysql -p3306:3306 mysql
mysql -u root -p app
mysql -h db -P 3306 -u root -p"$MYSQL_PASSWORD"
mysql is down so run mkdir -pv /var/run/mysqld
find /var/lib/mysql -print
sshpass -f ~/.pw ssh -p 2222 nas
sshpass -e ssh -p 2222 nas
sshpass -p is insecure
mosquitto_sub -p 1883 -t '#'
curl -u "$USER:$PASS" nas
docker login --password-stdin registry.lan
docker build --secret id=npm,src=.npmrc .
psql --no-password mydb
Pass --password to set it.
ansible-playbook --ask-become-pass site.yml
ssh-keygen -t ed25519 -N "" -f key
echo "$PASSWORD" | sudo -S true
awk '{{print $1$2}}' && echo $5
def verify(request, client_secret=None, refresh_token=False):
authorization_endpoint: AnyHttpUrl, as the authorization server's issuer
token = data[m.start(0)]
access_key = "/".join(key_parts)
VALID_TOKEN = re.compile(r"[a-z0-9]+", re.I)
STATS_KEY = "_run_stats"
private_key: SSHPrivateKeyTypes,
password: The password to log in with
The password is wrong.
The password is secret.
Password: required
Tests pass: 42/42
SSH_KEY=id_ed25519
password = data.vault_secret.db1.value
nginx:1.27.3-alpine@sha256:{hex:64}
the token is expired
The password is stored in Vault.
the password is case-sensitive
My password is too short, and the passphrase is empty.
The password for the NAS is in Bitwarden.
the password is 16 characters long
the password is hashed with bcrypt
The password is base64-encoded.
the password was rotated yesterday
If the password is compromised, change it.
Check whether the password is mandatory.
the password is `POSTGRES_PASSWORD` from the env file
The password policy is strict.
the password for postgres is whatever you chose
I changed the password to something longer.
Reset the password on 2026-10-11 for user2.
Update the password in config2.yml
The secret is patience.
the API key is read-only
The token is valid for 24h.
The key is to restart nginx first.
Store the password: never in git.
Pin nginx to 1.27; the pin is GPIO17.
pip install scikit-learn sk-learn-extra-long-package-name npm_config_cache
task-scheduler-configuration-v2 and disk-usage-by-filesystem-2026
""")
