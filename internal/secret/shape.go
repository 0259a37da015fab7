package secret

import (
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
)

// A shape covers one run of a token's characters and never a space, so it cannot hide code. It
// never splits an escape such as \n, so JSON stays valid.

// vendorPrefixes begin the credentials that vendors issue.
const vendorPrefixes = `sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt-
	gldt- glsa_ glc_ xoxa- xoxb- xoxp- xoxr- xoxs- xapp- AKIA ASIA AIza GOCSPX- ya29. hf_ npm_ pypi- rubygems_ dckr_pat_
	dop_v1_ shpat_ shpss_ SG. hvs. gsk_ xai- pplx- r8_ lin_api_ ntn_ sbp_ sb_secret_ sntrys_ sntryu_ tskey- pul- PMAK-
	ATATT sq0atp- sq0csp- AGE-SECRET-KEY- eyJ`

var (
	prefixesByStart = sync.OnceValue(func() *[256][]string {
		var table [256][]string
		for prefix := range strings.FieldsSeq(vendorPrefixes) {
			table[prefix[0]] = append(table[prefix[0]], prefix)
		}
		return &table
	})
	awsKeyID  = lazy.Regexp(`^A[KS]IA[A-Z0-9]{16}$`)
	pemMarker = lazy.Regexp(`-----(BEGIN|END) [A-Z0-9 ]*-----`)
	userInfo  = lazy.Regexp(`^://[\w.%+-]*:([\w.%+=~!*^&-]+)@\w`)
	webhook   = lazy.Regexp(`^://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?:\w+/)+([\w-]{20,})`)
)

// shapes finds the credentials that can be recognised with no knowledge of their values, in order.
func shapes(text string) []span {
	found := keyBodies(text)
	prefixes := prefixesByStart()
	for i := 0; i < len(text); i++ {
		var s span
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "://"):
			s = urlCredential(text, i)
		case c == ':' || c == '=':
			s = assignedCredential(text, i)
		case prefixes[c] != nil && startsWord(text, i):
			s = span{i, i + vendorToken(text[i:])}
		}
		if s.end > s.start {
			found = append(found, s)
			i = s.end - 1
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}

// extent returns how many bytes at the start of text are letters, digits or in extra.
func extent(text, extra string) int {
	n := 0
	for n < len(text) && (ascii.IsAlphanumeric(text[n]) || strings.IndexByte(extra, text[n]) >= 0) {
		n++
	}
	return n
}

// startsWord also holds directly after an escape of JSON, a URL or a terminal.
func startsWord(text string, i int) bool {
	if i == 0 {
		return true
	}
	if !ascii.IsAlphanumeric(text[i-1]) {
		return !strings.HasPrefix(text[i-1:], `\n`) && !strings.HasPrefix(text[i-1:], `\r`)
	}
	before := text[max(0, i-len(`\u0000`)):i]
	afterBackslash := len(before) > 1 && before[len(before)-2] == '\\'
	afterPercent := len(before) > 2 && before[len(before)-3] == '%'
	afterColour := text[i-1] == 'm' && strings.ContainsAny(before, "[;")
	return afterBackslash || afterPercent || afterColour || strings.HasPrefix(before, `\u00`)
}

func vendorPrefix(text string) string {
	for _, prefix := range prefixesByStart()[text[0]] {
		if strings.HasPrefix(text, prefix) {
			return prefix
		}
	}
	return ""
}

// vendorToken returns the length of the vendor's credential that text begins with, or 0.
func vendorToken(text string) int {
	const shortest, longest = 16, 8 << 10
	prefix := vendorPrefix(text)
	if prefix == "" {
		return 0
	}
	text = text[:min(len(text), longest)]
	token := text[:extent(text, "_-")]
	if prefix == "eyJ" || strings.HasSuffix(prefix, ".") {
		token = strings.TrimRight(text[:extent(text, "_-.")], ".")
	}
	body := token[min(len(prefix), len(token)):]
	isBrokenJWT := prefix == "eyJ" && strings.Count(body, ".") != 2
	switch {
	case len(body) < shortest || strings.Contains(body, "EXAMPLE") || isBrokenJWT:
		return 0
	case awsKeyID().MatchString(token) && strings.Trim(body, "X") != "", slices.ContainsFunc(runs(body), isTokenBody):
		return len(token)
	}
	return 0
}

// isTokenBody tells what follows a vendor's prefix from the rest of a name, such as npm_config_registry.
func isTokenBody(run string) bool {
	isLongWithDigits := len(run) >= 20 && strings.ContainsAny(run, "0123456789") && !isExample(run)
	return len(run) >= 10 && (isLongWithDigits || isRandom(run))
}

// isRandom is stricter than looksRandom, because it must tell a value from an identifier such as getOAuth2Token.
func isRandom(value string) bool {
	inWords, mixed := 0, strings.ToLower(value) != value && strings.ToUpper(value) != value
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if len(word) >= 3 && strings.ContainsAny(word, "aeiouy") {
			inWords += len(word)
		}
	}
	numbers := len(digits().FindAllStringIndex(value, -1))
	manyNumbers := numbers >= 3 && numbers*12 >= len(value)
	scrambledCase := mixed && inWords*5 < len(value)*2 && kindChanges(value)*6 > len(value)
	return manyNumbers || scrambledCase
}

// hasRandomRun tells a value from a path to one, such as process.env.S3_KEY_V2.
func hasRandomRun(value string) bool {
	return isRandom(value) && slices.ContainsFunc(runs(value), func(run string) bool { return len(run) >= 8 && kindChanges(run) >= 3 })
}

// assignedCredential finds a random value after the : or = at text[at], if the name before it is a credential's.
func assignedCredential(text string, at int) span {
	const shortest, longest = 12, 8 << 10
	const valuePunctuation = "_-+/.~!#%^*"
	rest := text[at+1 : min(len(text), at+longest)]
	value := strings.TrimLeft(strings.TrimPrefix(rest, `\u003e`), "=> ")
	if strings.HasPrefix(value, `\"`) {
		value = value[1:]
	}
	value = strings.TrimLeft(value, "\"'`")
	scheme := value[:extent(value, "")]
	if len(scheme) < len("bearer ") && among("bearer basic token")(strings.ToLower(scheme)) {
		value = strings.TrimPrefix(value, scheme+" ")
	}
	if extent(value[:min(len(value), shortest)], valuePunctuation) < shortest {
		return span{}
	}
	name := strings.TrimRight(text[max(0, at-80):at], "\"'\\] ")
	name = name[strings.LastIndexFunc(name, func(r rune) bool { return r > '~' || extent(string(r), "_-") == 0 })+1:]
	start := at + 1 + len(rest) - len(value)
	n := extent(value, valuePunctuation)
	n += extent(value[n:min(n+2, len(value))], "=")
	token := strings.TrimRight(value[:n], ".")
	isCode := strings.HasPrefix(value[n:], "(")
	if len(token) < shortest || isCode || !namesOnlyCredential(name) || isLocation(token) || !hasRandomRun(token) {
		return span{}
	}
	return span{start, start + len(token)}
}

// urlCredential finds the password, or a webhook's token, in the URL whose :// is at text[at].
func urlCredential(text string, at int) span {
	url := text[at:min(len(text), at+300)]
	if m := webhook().FindStringSubmatchIndex(url); m != nil && !isExample(url[m[2]:m[3]]) {
		return span{at + m[2], at + m[3]}
	}
	m := userInfo().FindStringSubmatchIndex(url)
	if m == nil {
		return span{}
	}
	password := url[m[2]:m[3]]
	isPlainWord := !strings.ContainsAny(password, "0123456789") && !isRandom(password)
	if len(password) < 8 || isExample(password) || isPlainWord {
		return span{}
	}
	return span{at + m[2], at + m[3]}
}

// keyBodies finds the lines of private keys, also those that a search or a cut has separated from their header.
func keyBodies(text string) (found []span) {
	var markers [][]int
	if strings.Contains(text, "-----BEGIN ") {
		markers = pemMarker().FindAllStringIndex(text, -1)
	}
	open := "" // the marker that began the current block
	for i := 0; i < len(text); i++ {
		for len(markers) > 0 && markers[0][0] <= i {
			open = text[markers[0][0]:markers[0][1]]
			i = max(i, markers[0][1]-1)
			markers = markers[1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i = pastEscape(text, i+1) - 1
			continue
		}
		n := extent(text[i:], "+/=")
		if n >= 4 && isKeyLine(text[:i], text[i:i+n], text[i+n:], open) {
			start := i
			if text[i] == '+' && (i == 0 || text[i-1] == '\n') { // a diff's sign
				start++
			}
			found = append(found, span{start, i + n})
		}
		i += max(n-1, 0)
	}
	return found
}

func isKeyLine(before, run, after, marker string) bool {
	inBlock := strings.HasPrefix(marker, "-----BEGIN")
	if inBlock && strings.Contains(marker, "PRIVATE KEY") {
		isLast := strings.HasPrefix(strings.TrimLeft(after, "\\rn\r\n\t \"'+-:0123456789"), "END ") &&
			!strings.HasPrefix(after, " ") && strings.Trim(run, "0123456789") != "" && endsLine(strings.TrimRight(before, " \t0123456789:"))
		isRandomLine := len(run) >= 20 && isRandom(run)
		isBase64Line := len(run) >= 40 && strings.ContainsAny(run, "0123456789+/")
		return isLast || isRandomLine || isBase64Line
	}
	// PEM wraps at 64 characters, and OpenSSH at 70.
	width := len(strings.TrimPrefix(run, "+"))
	isFullLine := width == 64 || width == 70 || len(run) == 64 || len(run) == 70
	if inBlock || !isFullLine {
		return false
	}
	endsThere := after == "" || after[0] == '\n' || after[0] == '\r' || strings.HasPrefix(after, `\n`)
	startsThere := before == "" || endsLine(before) || strings.ContainsAny(before[len(before)-1:], "\t :-")
	return startsThere && endsThere && strings.ToLower(run) != run && strings.ToUpper(run) != run && isRandom(run) &&
		!strings.HasSuffix(before, "sha384-")
}

func endsLine(text string) bool {
	return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, `\n`)
}
