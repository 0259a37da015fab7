// Package secret recognises the files, variables and values that must not reach a model, a
// record or a command, and removes known values from text.
//
// Redaction is by value and by shape. It leaves alone values that also occur in ordinary code
// (postgres, true, a path, the project's name), because a model cannot work on code that it was
// shown wrongly. Keeping secrets out of reach in the first place is the job of the sandbox and
// the file tools.
package secret

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/lazy"
)

// Placeholder stands where a secret was.
const Placeholder = "[secret]"

// copyMark matches what editors, file managers and browsers add to the name of a copy.
var copyMark = lazy.Regexp(`^#(.+)#$|(?:~| (?:- )?(?:copy|コピー)|のコピー| ?\(\d+\)| \d+)(\.\w+)?$`)

func withoutCopyMark(name string) string {
	if !strings.ContainsAny(name, "#~ (の") { // this is asked of every file, and few have one
		return name
	}
	return copyMark().ReplaceAllString(name, "$1$2")
}

// IsFile reports whether a file, by its name, exists to hold credentials. Templates
// (.env.example) and source code (credentials.go) do not.
func IsFile(file string) bool {
	file = "/" + strings.ToLower(file)
	name := path.Base(file)
	if isTemplate(name) {
		return false
	}
	if original := withoutCopyMark(name); original != name {
		return IsFile(path.Join(path.Dir(file), original))
	}
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch ext {
	case ".bak", ".old", ".orig", ".backup":
		return IsFile(strings.TrimSuffix(file, ext))
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".tfstate", ".kubeconfig":
		return true
	case ".json", ".yml", ".yaml", ".toml", ".ini", ".properties", ".txt", ".csv":
		if isCredentialData(stem) && !inPublishedDir(file) {
			return true
		}
	}
	if strings.HasPrefix(name, "id_") && ext == "" {
		return among("rsa dsa ecdsa ed25519")(strings.Split(name, "_")[1])
	}
	isHistory := strings.HasPrefix(name, ".") && strings.HasSuffix(name, "_history")
	return isSettings(name) || isStore(file) || isHistory ||
		among(`.netrc _netrc .pgpass .git-credentials .htpasswd .vault-token .dockercfg kubeconfig .claude.json
			key.properties keystore.properties local.settings.json`)(name)
}

func isTemplate(file string) bool {
	return slices.ContainsFunc(words(path.Base(file)), among("example examples sample template tmpl tpl dist schema pub"))
}

// inPublishedDir reports whether a file lies among translations or templates, which are about credentials and hold none.
func inPublishedDir(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"),
		among("locales locale _locales i18n l10n lang langs languages translations messages templates schemas workflows"))
}

// isStore reports whether a lower-case path, with a leading slash, is where a tool keeps its logins.
func isStore(file string) bool {
	if !strings.Contains(file, "/.") {
		return false
	}
	name := path.Base(file)
	if strings.Contains(file, "/.ssh/") || strings.Contains(file, "/.gnupg/") {
		return !among("config known_hosts authorized_keys")(name) && path.Ext(name) != ".conf"
	}
	return slices.ContainsFunc([]string{
		"/.docker/config.json/", "/.kube/config/", "/.config/gh/hosts.yml/", "/.codex/auth.json/", "/.config/bungyo/config.toml/",
		"/.config/gcloud/", "/.aws/sso/", "/.aws/cli/cache/", "/.password-store/", "/.local/share/keyrings/",
	}, func(store string) bool { return strings.Contains(file+"/", store) })
}

func isCredentialData(stem string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(stem, "."), ".")
	return among("credentials secrets service-account service_account serviceaccountkey service-account-key")(first) ||
		strings.HasPrefix(first, "client_secret") || strings.HasSuffix(first, "_credentials") || strings.HasSuffix(first, "-credentials") ||
		strings.Contains(first, "firebase-adminsdk")
}

// isSettings reports whether a lower-case name is that of a secret file of KEY=value lines.
func isSettings(name string) bool {
	if among(".envrc .flaskenv .dev.vars .secrets .npmrc .pypirc .s3cfg .my.cnf credentials credentials.ini secrets.ini")(name) ||
		among("terraform.tfvars secret.tfvars secrets.tfvars")(name) || strings.HasSuffix(name, ".auto.tfvars") {
		return true
	}
	if among(".js .cjs .mjs .ts .mts .py .rb .go .md")(path.Ext(name)) || name == "go.env" {
		return false
	}
	variant, isDotEnv := strings.CutPrefix(name, ".env")
	isVariant := isDotEnv && strings.IndexAny(variant, ".-_") == 0
	return isVariant || strings.HasSuffix(name, ".env")
}

// IsVariable reports whether an environment variable looks like a credential, by its name or
// because its value holds one.
func IsVariable(name, value string) bool {
	return isCredential(name, value) || len(embedded(value, false)) > 0 || strings.Contains(value, "PRIVATE KEY-----")
}

// isCredential lets the value decide where the name is only related to credentials, as AUTH_HEADER and TOKEN_URL do.
func isCredential(name, value string) bool {
	if namesCredential(name) || hasVendorPrefix(value) {
		return true
	}
	related := !strings.HasPrefix(value, "/") && slices.ContainsFunc(words(name), namesCredential)
	return related && (looksLikeCredential(value) || len(embedded(value, true)) > 0)
}

// namesCredential goes by whole words, so that TOKENIZERS and AUTHOR are not TOKEN and AUTH.
func namesCredential(name string) bool {
	parts := words(name)
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || namesOrdinarySetting(name) {
		return false
	}
	for i, w := range parts {
		switch {
		case among("pass pwd pw pat auth authorization credential credentials creds cookie salt dsn jwt bearer webhook")(w):
			if i == len(parts)-1 {
				return true
			}
		case w == "key" || w == "keys":
			if i == 0 || !among("public pub publishable cache sort primary partition foreign")(parts[i-1]) {
				return true
			}
		case hasCredentialSuffix(w):
			return true
		}
	}
	return false
}

// namesOnlyCredential reports whether nothing but a credential has such a name. Most keys are not secret.
func namesOnlyCredential(name string) bool {
	parts := words(name)
	for i, w := range parts {
		switch {
		case w == "key" && i > 0 && among("api secret access private master encryption signing account auth license app client")(parts[i-1]):
			return !namesOrdinarySetting(name) && !namesPublicValue(name)
		case among("pass pwd authorization")(w) && i == len(parts)-1:
			return name != "PWD"
		case w == "token" && i > 0 && among("page next continuation sync csrf")(parts[i-1]):
		case w == "token" && i < len(parts)-1 && parts[i+1] == "key":
		case hasCredentialSuffix(w):
			return !namesOrdinarySetting(name)
		}
	}
	return false
}

func hasCredentialSuffix(word string) bool {
	return slices.ContainsFunc(
		[]string{"secret", "token", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey"},
		func(suffix string) bool { return strings.HasSuffix(word, suffix) },
	)
}

// namesPublicValue reports whether a name is that of an identifier or a public key, which may look random.
func namesPublicValue(name string) bool {
	parts := words(name)
	endsAsIdentifier := len(parts) > 0 &&
		among("id ids sid alphabet charset sha commit revision version digest image tag model")(parts[len(parts)-1])
	return endsAsIdentifier || slices.ContainsFunc(parts, among("public publishable"))
}

// namesOrdinarySetting reports whether a name ends in a word for an ordinary setting, as TOKEN_URL does.
func namesOrdinarySetting(name string) bool {
	parts := words(name)
	return len(parts) > 0 && among(`name user username host hostname port region zone model version env environment mode level
		path file dir url uri endpoint domain bucket db database table queue topic image tag module class driver type format
		algorithm header prefix length size limit ttl timeout expiry enabled email locale lang tz registry
		seconds secs ms minutes hours days lifetime expiration expires expire in age duration interval window rounds count attempts
		policy hasher method provider backend store storage strategy scheme scope scopes issuer audience field param label
		required regex pattern subject`)(parts[len(parts)-1])
}

// words splits snake_case, kebab-case and camelCase into lower-case words, without digits.
func words(s string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range s {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// among returns a test for membership of a space-separated list.
func among(list string) func(string) bool {
	return func(word string) bool {
		for w := range strings.FieldsSeq(list) {
			if w == word {
				return true
			}
		}
		return false
	}
}
