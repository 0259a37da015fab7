package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
)

var (
	urlPassword   = lazy.Regexp(`(?:://|^)[^\s:/@]*:([^\s/][^\s]*)@[\w(\[]`)
	urlToken      = lazy.Regexp(`://([\w.~-]{16,})@`)
	portAndPath   = lazy.Regexp(`^\d{2,5}/`)
	digits        = lazy.Regexp(`\d+`)
	versionOrDate = lazy.Regexp(`^(?:\d\d?|20\d\d|20\d{6})$`)
	counting      = lazy.Regexp(`^(?:1|12|123|1234|12345|123456|12345678|1234567890?)?$`)
	parameter     = lazy.Regexp(`(?:^|[?&; ])(?:-D|--)?([\w.-]+)=([^\s&;"']+)`)
	longRun       = lazy.Regexp(`[\w+=-]{16,}`)
	settingValue  = lazy.Regexp(
		`^(?i:true|false|yes|no|on|off|null|none|nil|-?\d{1,4}|[\d.]{1,6} ?(?:ms|[smhdwy]|[kmg]b|(?:second|minute|hour|day)s?))$`,
	)
	plainName = lazy.Regexp(`^[._/]*[A-Za-z]{1,16}(?:[_.:/ -]+[A-Za-z]{1,16}){0,2}[_:]?$`)
	reference = lazy.Regexp(`^(?:\$\{[^}]*\}|\$[A-Z_]+|\$\(.*\)|<.*>|\{\{.*\}\})$`)
	location  = lazy.Regexp(
		`^(?:[\w+.:-]+://\S*|(?:~|\.{0,2})/[\w./@ -]*|[\w-]+(?:/[\w.-]+)+|(?:[\w.+-]+@)?[a-z\d_-]+(?:\.[a-z\d_-]+)+(?::\d+)?)$`,
	)
)

func hasVendorPrefix(value string) bool { return value != "" && vendorToken(value) == len(value) }

// isSettingValue reports whether a value is a switch, a small number or a quantity, whatever it is called.
func isSettingValue(value string) bool { return settingValue().MatchString(value) }

// isName reports whether a value reads like a word or an identifier, such as my_shop or authToken.
func isName(value string) bool {
	return plainName().MatchString(value) && len(words(value)) <= 3 && !looksLikeCredential(value)
}

// isExample reports whether a value is a default or an example, such as postgres or your-api-key-here.
func isExample(value string) bool {
	parts := words(value)
	if len(parts) == 0 {
		return len(value) < 8 || counting().MatchString(value) || strings.Count(value, value[:1]) == len(value)
	}
	known := among(`password passwd pass secret token key api apikey access postgres postgresql mysql redis mongo rabbitmq
		minioadmin root admin administrator user guest test testing dev development production local localhost default
		example sample dummy placeholder redacted changeme changeit change replace me your my here goes in todo none null
		true false jwt db database app smtp mock fake`)
	if reference().MatchString(value) {
		return true
	}
	return counting().MatchString(strings.Join(digits().FindAllString(value, -1), "")) &&
		!slices.ContainsFunc(parts, func(w string) bool { return !known(w) && strings.Trim(w, "x") != "" })
}

// isDistinctive reports whether a value that is known to be a credential is unlikely to occur in
// code by chance. A lone short word or number would.
func isDistinctive(value string) bool {
	if len(value) < 6 || isExample(value) || isPath(value) {
		return false
	}
	parts := words(value)
	loneWord := len(parts) == 1 && len(parts[0]) == len(value)
	isCompound := len(parts) > 0 && !loneWord
	return len(value) >= 12 || isCompound
}

// isLocation reports whether a value is a path, URL, host or address with nothing secret in it.
// Base64 can look like a path, but its pieces are long and random.
func isLocation(value string) bool {
	return location().MatchString(value) &&
		!slices.ContainsFunc(runs(value), func(run string) bool { return len(run) >= 12 && looksRandom(run) })
}

// looksLikeCredential reports whether a value looks like a credential whatever it is called.
func looksLikeCredential(value string) bool {
	if len(value) < 8 || isExample(value) || isLocation(value) || strings.Contains(value, "://") {
		return false
	}
	return hasVendorPrefix(value) || slices.ContainsFunc(runs(value), looksRandom)
}

// isLikelyCredential reports whether a value is a likely credential when its name gives no hint.
func isLikelyCredential(value string) bool {
	if len(value) < 12 || strings.ContainsAny(value, " ,") || strings.Contains(value, "://") || isExample(value) || isLocation(value) {
		return false // it is short, or something that settings commonly hold
	}
	return strings.ContainsAny(value, "!#%^&") ||
		slices.ContainsFunc(digits().FindAllString(value, -1), func(n string) bool { return !versionOrDate().MatchString(n) }) ||
		slices.ContainsFunc(words(value), func(w string) bool { return len(w) >= 16 || strings.Contains(w, "secret") })
}

// isPath reports whether a credential's value only says where the credential is.
func isPath(value string) bool {
	hasPathMark := strings.HasPrefix(value, "/") || strings.ContainsAny(value, ".~")
	return isLocation(value) && strings.Contains(value, "/") && hasPathMark
}

func runs(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || !ascii.IsAlphanumeric(byte(r)) })
}

// looksRandom reports whether letters and digits change kind more often than words and versions do.
func looksRandom(run string) bool {
	changes := kindChanges(run)
	changesOften := len(run) >= 6 && changes >= 3 && changes*5 > len(run)
	return changesOften || len(run) >= 32
}

func kindChanges(run string) (changes int) {
	for i := 1; i < len(run); i++ {
		a, b := rune(run[i-1]), rune(run[i])
		risesToCapital := unicode.IsLower(a) && unicode.IsUpper(b)
		if unicode.IsDigit(a) != unicode.IsDigit(b) || risesToCapital {
			changes++
		}
	}
	return changes
}

// A span is part of a value.
type span struct{ start, end int }

// embedded finds the credentials inside a URL or connection string, in order. With guess, the
// random parts of a URL count too, as in a webhook's address.
func embedded(value string, guess bool) []span {
	var found []span
	add := func(start, end int) {
		if !slices.ContainsFunc(found, func(s span) bool { return start < s.end && s.start < end }) {
			found = append(found, span{start, end})
		}
	}
	for _, re := range []*regexp.Regexp{urlPassword(), urlToken()} {
		if !strings.Contains(value, "://") && !strings.Contains(value, "@tcp(") {
			break
		}
		for _, m := range re.FindAllStringSubmatchIndex(value, -1) {
			if !portAndPath().MatchString(value[m[2]:m[3]]) {
				add(m[2], m[3])
			}
		}
	}
	if strings.Contains(value, "=") {
		for _, m := range parameter().FindAllStringSubmatchIndex(value, -1) {
			if name := value[m[2]:m[3]]; name == "sig" || namesCredential(name) {
				add(m[4], m[5])
			}
		}
	}
	if guess && strings.Contains(value, "://") {
		for _, m := range longRun().FindAllStringIndex(value, -1) {
			if looksLikeCredential(value[m[0]:m[1]]) {
				add(m[0], m[1])
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}
