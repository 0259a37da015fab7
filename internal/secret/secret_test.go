package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
)

func TestIsFile(t *testing.T) {
	for want, files := range map[bool]string{
		true: `.env api/.ENV.Local .env.production .env-dev prod.env .env~ .env.bak .envrc id_rsa keys/id_ed25519_deploy tls/server.PEM a.key
			.npmrc .netrc .aws/credentials credentials.json config/secrets.yml client_secret_1.json .docker/config.json a.tfstate
			.ssh/work .gnupg/private-keys-v1.d/A .config/gh/hosts.yml .kube/config .zsh_history prod.auto.tfvars app-firebase-adminsdk-x1.json`,
		false: `.env.example .env.local.sample example.env .env.ts env.d.ts .environment go.env credentials.go secrets.py secret.ts
			id_rsa.pub id_rsa.go id_generator secrets/README.md docs/credentials.md secrets.example.yml config.json key.go
			.ssh/config .ssh/work.pub .gnupg/gpg.conf .config/gh/config.yml order_history prod.tfvars`,
	} {
		for file := range strings.FieldsSeq(files) {
			if IsFile(file) != want {
				t.Errorf("IsFile(%q) = %v", file, !want)
			}
		}
	}
}

func TestIsVariable(t *testing.T) {
	for want, pairs := range map[bool]string{
		true: `ANTHROPIC_API_KEY=x GITHUB_TOKEN=x AWS_SECRET_ACCESS_KEY=x AWS_ACCESS_KEY_ID=x PGPASSWORD=x MYSQL_PWD=x npm_config__authToken=x
			DB_PASS=x SECRET_KEY_BASE=x SENTRY_DSN=x DATABASE_URL=postgres://u:p@db/x REDIS=redis://:p@db CONN=Server=db;Password=p
			AUTH_HEADER=q8Zr2LmX0vTb WEBHOOK_URL=https://a.example/q8Zr2LmX0vTb7Yp3Kd9 MINE=ghp` + `_0000madeup0000madeup0000`,
		false: `PATH=/bin PWD=/a/q8Zr2LmX0vTb7Yp3Kd9 ACCESS_TOKEN_TTL=60 SECRET_NAME=app-config OLDPWD=/a TOKENIZERS_PARALLELISM=false GIT_AUTHOR_NAME=a KEYBOARD=us MAX_TOKENS=9 TOKEN_URL=https://a.example
			GOPROXY=https://a.example:8443/@v,direct REMOTE=ssh://git@a.example/r GIT_CONFIG_KEY_0=a.b GOFLAGS=-mod=mod
			REGISTRY=http://localhost:4873/@scope/pkg LS_COLORS=di=01;34:ln=01;36 GPG_TTY=/dev/tty`,
	} {
		for pair := range strings.FieldsSeq(pairs) {
			if name, value, _ := strings.Cut(pair, "="); IsVariable(name, value) != want {
				t.Errorf("IsVariable(%s) = %v", pair, !want)
			}
		}
	}
}

// The body is made up, and no key.
const privateKeyFile = "-----BEGIN RSA PRIVATE KEY-----\nMIImadeupMADEUPmadeup/first+line\nsecondlineofthebody/abcdefgh\nQm9keQ==\n-----END RSA PRIVATE KEY-----\n"

func TestSecretsInFilesAreRedactedAndMasked(t *testing.T) {
	for _, tt := range []struct{ file, content, secret string }{
		{".env", "API_KEY=marker-secret-value", "marker-secret-value"},
		{".env", "\ufeffexport DB_PASSWORD='p@ss w0rd#1'\r\n", "p@ss w0rd#1"},
		{".env", "TOKEN = hunter2 # mine", "hunter2"},
		{".env", "PASSWORD=correcthorsebattery", "correcthorsebattery"},
		{".env", `PASSWORD="a<b&c\"d9Xq"`, "d9Xq"},
		{".env", "STRIPE=q8Zr2LmX0vTb", "q8Zr2LmX0vTb"},
		{".env", "WHATEVER=canary-value-20481", "canary-value-20481"},
		{".env", "APP_NAME=9f8e7d6c5b4a39281706f5e4", "9f8e7d6c5b4a39281706f5e4"},
		{".env", "X=wJalr8Utn3FEMI/K7MDE2NG/bPxR4fiCY", "K7MDE2NG"},
		{".env", "SECRET=abcDEFghi/JKLmno/pqrSTUvwx", "JKLmno"},
		{".env", "AUTH=eyJhbGciOi1.eyJzdWIi0x.c2lnbmF0dXJl", "c2lnbmF0dXJl"},
		{".env", "# OLD_TOKEN=q8Zr2LmX0vTb", "q8Zr2LmX0vTb"},
		{".env", "# the old one was q8Zr2LmX0vTb", "q8Zr2LmX0vTb"},
		{".env", "DATABASE_URL=postgres://app:s3cr3t%21pw@db:5432/app", "s3cr3t"},
		{".env", "DATABASE_URL=postgres://app:sunshine@db/app", "sunshine"},
		{".env", "DB_PASSWORD=sunshine", "sunshine"},
		{".env", "DSN=app:s3cr3tpw@tcp(db)/app", "s3cr3tpw"},
		{".env", "HOOK_URL=https://hooks.example/T1/q8Zr2LmX0vTb7Yp3Kd9", "q8Zr2LmX0vTb7Yp3Kd9"},
		{".env", "API_URL=https://a.example/?key=tiger-lily-7&x=1", "tiger-lily-7"},
		{".env", "CONN=Server=db;Password=Tiger!Lily;Timeout=5", "Tiger!Lily"},
		{".env", "PEM=\"" + privateKeyFile + "\"\nPORT=1", "secondlineofthebody"},
		{".env", "PEM=" + privateKeyFile, "Qm9keQ"},
		{".npmrc", "//registry.example/:_authToken=npm-tiger-lily", "npm-tiger-lily"},
		{".aws/credentials", "[default]\naws_secret_access_key = tiger/lily+7Qx9", "tiger/lily+7Qx9"},
		{"id_rsa", privateKeyFile, "MIImadeup"},
		{"master.key", "0123abcd4567ef890123abcd\n", "0123abcd4567ef890123abcd"},
		{"credentials.json", fmt.Sprintf(`{"type":"service_account","private_key":%q}`, privateKeyFile), "secondlineofthebody"},
		{"credentials.json", `{"web":{"client_secret":"tiger-lily"}}`, "tiger-lily"},
		{"secrets.yml", "db:\n  password: tiger-lily\n", "tiger-lily"},
		{".netrc", "machine a.example login me password tiger-lily\n", "tiger-lily"},
		{".pgpass", "db:5432:app:me:tiger-lily\n", "tiger-lily"},
		{".git-credentials", "https://me:tiger-lily@a.example\n", "tiger-lily"},
	} {
		var s Set
		s.AddFile(tt.file, []byte(tt.content))
		inJSON, _ := json.Marshal(tt.content)
		standIn, _ := s.StandIn(tt.file, []byte(tt.content))
		for _, got := range []string{s.Redact(tt.content), s.Redact(string(inJSON)), string(standIn)} {
			if strings.Contains(got, tt.secret) {
				t.Errorf("%s: %q is left in %q", tt.file, tt.secret, got)
			}
		}
		if !json.Valid([]byte(s.Redact(string(inJSON)))) {
			t.Errorf("%s: redaction broke %s", tt.file, inJSON)
		}
	}
}

const harmless = `PORT=3000
DEBUG=true
NODE_ENV=development
DB_HOST=localhost
DB_NAME=myapp_development
QUEUE=email_notifications
AWS_REGION=ap-northeast-1
MODEL=claude-sonnet-4-20250514
TZ=America/New_York
DJANGO_SETTINGS_MODULE=site.settings.dev
API_URL=https://api.example.com/v1/organizations
ALLOWED=localhost,127.0.0.1
CONTACT=admin@example.com
GOOGLE_APPLICATION_CREDENTIALS=/etc/app/google.json
SSL_KEY=./certs/server.key
TITLE="My Great App"
TOKEN_TTL=3600
JWT_ALGORITHM=HS256
API_TOKEN=
OTHER_TOKEN=${API_TOKEN}
`

func TestPlainValuesAreLeftInCode(t *testing.T) {
	code := harmless + `LLM=gpt-4o-mini-2024-07-18
POSTGRES_PASSWORD=postgres
DB_PASSWORD=password
ADMIN_PASSWORD=password123
SECRET_KEY=changeme
OPENAI_API_KEY=your-api-key-here
DATABASE_URL=postgres://postgres:postgres@localhost:5432/app
`
	var s Set
	s.AddFile(".env", []byte(code+"CACHE_PASSWORD=widgets\n"))
	s.AddEnv(append(strings.Split(code, "\n"), "SSH_AUTH_SOCK=/tmp/ssh-Xa81Kq2/agent.1", "COMMIT=9f8e7d6c5b4a39281706f5e4"))
	s.Add("", "abc", "secret", Placeholder, "/usr/local/bin")
	code += "import widgets // 9f8e7d6c5b4a39281706f5e4 /usr/local/bin /tmp/ssh-Xa81Kq2/agent.1 " + Placeholder
	if got := s.Redact(code); got != code {
		t.Errorf("got\n%s", got)
	}
}

func TestRedact(t *testing.T) {
	var s Set
	if got := s.Redact("as it is"); got != "as it is" {
		t.Error(got)
	}
	s.Add("tiger-lily", "tiger-lily-and-more", "a&b<c/9Xq+z")
	s.AddEnv([]string{"MY_API_KEY=sk-made-up", "PROXY=http://me:pw4proxy@proxy:80", "broken"})
	got := s.Redact("tiger-lily-and-more,tiger-lily," + url.QueryEscape("a&b<c/9Xq+z") + `,a\u0026b\u003cc/9Xq+z,sk-made-up,pw4proxy`)
	if want := strings.Repeat(Placeholder+",", 5) + Placeholder; got != want {
		t.Errorf("got %s", got)
	}
}

func TestALongPieceOfARandomValueIsRedacted(t *testing.T) {
	const value = "zq8Ln2Xv9Rt4Kp7W3c3Hs6Bd1Fg5Jc0YaUe8Oi2Pl4Mk7Nj9"
	var s Set
	s.Add(value, "correct-horse-battery-staple", "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.e30.c2lnbmF0dXJl")
	for from := range value {
		for to := from + minPiece; to <= len(value); to++ {
			if got := s.Redact("key=" + value[from:to] + "…"); got != "key="+Placeholder+"…" {
				t.Fatalf("%s became %s", value[from:to], got)
			}
			for _, escaped := range []string{"\n", "<", `\`} {
				inJSON, _ := json.Marshal(escaped + value[from:to])
				if got := s.Redact(string(inJSON)); !json.Valid([]byte(got)) || !strings.Contains(got, Placeholder) {
					t.Fatalf("%s became %s, want valid JSON with the placeholder", inJSON, got)
				}
			}
		}
	}
	if code := "horse-battery-staple eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9 " + value[:minPiece-1]; s.Redact(code) != code {
		t.Errorf("words, a common header or a short piece became %s", s.Redact(code))
	}
}

func TestAValueIsRedactedOnceAddReturns(t *testing.T) {
	var s Set
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			value := fmt.Sprintf("made-up-%02d", i)
			s.Add(value)
			if s.Redact(value) != Placeholder {
				t.Errorf("%s is left", value)
			}
		})
	}
	wg.Wait()
}

func TestAValueThatWasTakenForAWordIsRedactedOnceItIsAdded(t *testing.T) {
	var s Set
	s.AddFile(".env", []byte("TOKEN=tiger-lily"))
	s.Seen("README", "tiger-lily")
	before := s.Redact("tiger-lily")
	s.Add("tiger-lily")
	if after := s.Redact("tiger-lily"); before != "tiger-lily" || after != Placeholder {
		t.Errorf("got %q and then %q, want the word and then the placeholder", before, after)
	}
}

func BenchmarkRedact(b *testing.B) {
	var s Set
	for i := range 200 {
		s.Add(fmt.Sprintf("%c%x-made-up", 'a'+i%26, i*2654435761))
	}
	text := strings.Repeat(harmless, 200)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.Redact(text)
	}
}

func TestACopyOfASecretFileIsOne(t *testing.T) {
	for name, want := range map[string]bool{
		".env copy": true, ".env copy 2": true, "a/.env - コピー": true, ".envのコピー": true, "#.env#": true, ".env~": true,
		"credentials (1).json": true, "secrets copy.yml": true, "notes copy.txt": false, ".env copy.example": false, "~": false,
	} {
		if IsFile(name) != want {
			t.Errorf("IsFile(%q) = %t", name, !want)
		}
	}
}
