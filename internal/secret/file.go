package secret

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bungyo/internal/base/lazy"
)

var (
	// Quoted values may span lines. An unquoted one ends at a comment.
	assignment = lazy.Regexp(`(?m)^[ \t]*(#[# \t]*)?((?:export[ \t]+|- )?(?:((?://|@)[^\s=]+)[ \t]*=|([\w.-]+)[ \t]*(?:=|:[ \t]))[ \t]*)` +
		`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)|^(\[[\w .:-]+\])[ \t]*$`)
	jsonString = lazy.Regexp(`(?:"([^"\\]*)"\s*:\s*)?("(?:[^"\\]|\\.)*")`)
	privateKey = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|$)`)
	base64Run  = lazy.Regexp(`[A-Za-z0-9+/=]{8,}`)
	// A named value in a configuration file of any syntax, such as define('DB_PASSWORD', '…') or <password>…</password>.
	configEntry = lazy.Regexp(`(?m)(([\w.-]+)['"\]]*[ \t]*(?:=>|[:=,>])[ \t]*)(?:"([^"\n]*)"|'([^'\n]*)'|([^\s<"']+)[ \t]*(?:$|</| #))`)
	netrcEntry  = lazy.Regexp(`(?m)\bpassword\s+(\S+)|^(?:[^:\s]+:){4}(\S+)$`) // .netrc and .pgpass
)

// A setting is one KEY=value of a file, or a [section] with only a lead.
type setting struct {
	lead, key, quote, value string
	commented               bool
}

func decode(content []byte) string {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // it replaces what it cannot decode
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
}

func settings(content string) []setting {
	var all []setting
	for _, m := range assignment().FindAllStringSubmatch(content, -1) {
		s := setting{commented: m[1] != "", lead: m[2] + m[8], key: m[3] + m[4], value: m[5] + m[6] + m[7]}
		if m[5] != "" {
			s.quote = `"`
		} else if m[6] != "" {
			s.quote = `'`
		}
		all = append(all, s)
	}
	return all
}

// hidden reports whether the whole of a value in a secret file is a secret.
func hidden(key, value string) bool {
	switch {
	case value == "" || reference().MatchString(value) || isSettingValue(value):
		return false
	case strings.HasPrefix(value, "pk_test_") || strings.HasPrefix(value, "pk_live_"): // publishable
		return false
	case strings.Contains(value, "PRIVATE KEY"):
		return true
	case strings.Contains(value, "://") && !strings.Contains(value, "\n"):
		return false // only its embedded parts are
	case namesOnlyCredential(key):
		return !isPath(value)
	case namesCredential(key): // QUEUE_KEY and SMTP_AUTH may be anything
		return !isName(value) && !isLocation(value) && strings.Trim(value, "0123456789") != ""
	case namesPublicValue(key):
		return vendorToken(value) > 0 && !strings.HasPrefix(value, "eyJ") && !strings.HasPrefix(value, "AIza")
	}
	likelyByValue := !namesOrdinarySetting(key) && isLikelyCredential(value)
	return looksLikeCredential(value) || likelyByValue
}

// AddFile adds the secrets in a file for which [IsFile] holds.
func (s *Set) AddFile(file string, content []byte) {
	name, text := strings.ToLower(path.Base(file)), decode(content)
	s.addPrivateKeys(text)
	holdsPEM := path.Ext(name) == ".pem" && strings.Contains(text, "-----BEGIN ")
	switch {
	case strings.ContainsRune(text, 0): // a key store: its bytes do not survive as text
	case json.Valid([]byte(text)):
		s.addJSON(text)
	case holdsPEM || strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN "):
	case len(strings.Fields(text)) == 1 && !strings.ContainsAny(strings.TrimRight(text, "=\n"), "=:") && !isSettings(name):
		s.addValue(text)
	default:
		for _, v := range settings(text) {
			s.addSetting(v.key, v.value)
			if hidden(v.key, v.value) {
				s.addBetween(v.lead+v.quote, v.value, v.quote)
			}
		}
		s.addLoose(assignment().ReplaceAllString(text, ""))
	}
}

// IsConfig reports whether a file may be a program's local configuration, such as database.yml.
func IsConfig(file string) bool {
	name := strings.ToLower(path.Base(file))
	isSettingsScript := among(".py .php .js .ts .rb .exs .sh")(path.Ext(name)) &&
		slices.ContainsFunc(words(name), among("config settings local env secret secrets credentials"))
	return isData(name) || isSettingsScript
}

func isData(name string) bool {
	return among(".yml .yaml .json .toml .ini .cfg .cnf .conf .config .properties .xml .tfvars")(path.Ext(name))
}

// AddConfig adds the credentials in an ordinary file, and reports whether it has a setting for one.
// Only their names tell them from its other values.
func (s *Set) AddConfig(file string, content []byte) (found bool) {
	text := decode(content)
	if strings.HasPrefix(text, "-----BEGIN ") {
		s.addPrivateKeys(text)
	}
	if !IsConfig(file) || inPublishedDir(file) {
		return false
	}
	for _, m := range configEntry().FindAllStringSubmatchIndex(text, -1) {
		at := span{max(m[6], m[8], m[10]), max(m[7], m[9], m[11])}
		key, value, quote := text[m[4]:m[5]], text[at.start:at.end], text[m[3]:at.start]
		if quote == "" && !isData(strings.ToLower(file)) {
			continue // an expression
		}
		s.addEmbedded(value, false)
		found = found || namesOnlyCredential(key)
		if namesOnlyCredential(key) && hidden(key, value) && !strings.ContainsAny(value[:1], "{[|>") {
			s.addValue(value)
			s.addBetween(text[m[2]:at.start], value, quote)
		}
	}
	return found
}

func (s *Set) addJSON(text string) {
	for _, m := range jsonString().FindAllStringSubmatch(text, -1) {
		var value string
		if json.Unmarshal([]byte(m[2]), &value) == nil {
			s.addSetting(m[1], value)
		}
	}
}

// addLoose takes what stands outside any assignment: in comments, lists and other formats.
func (s *Set) addLoose(text string) {
	for _, m := range netrcEntry().FindAllStringSubmatch(text, -1) {
		if !strings.Contains(m[2], "//") {
			s.addValue(m[1] + m[2])
		}
	}
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n,\"'", r) }) {
		s.addEmbedded(field, true)
		if looksLikeCredential(field) {
			s.addValue(field)
		}
	}
}

func (s *Set) addSetting(key, value string) {
	s.addEmbedded(value, true)
	if strings.HasPrefix(value, "{") {
		s.addJSON(value)
	}
	if hidden(key, value) {
		s.addValue(value)
		if strings.ContainsAny(value, " ,\n") && !strings.Contains(value, "-----BEGIN") {
			s.addLoose(value) // "Bearer …", or a list of keys
		}
	}
}

// addPrivateKeys adds each line of a key's body, since a search or a cut shows lines one by one.
func (s *Set) addPrivateKeys(text string) {
	if !strings.Contains(text, "PRIVATE KEY") {
		return
	}
	for _, m := range privateKey().FindAllStringSubmatch(strings.ReplaceAll(text, `\n`, "\n"), -1) {
		for _, line := range base64Run().FindAllString(m[1], -1) {
			if line != "ENCRYPTED" {
				s.put("", line, "")
			}
		}
	}
}
