package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Set holds known secret values. The zero value is ready, and it is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	values map[string]*known
	// public values are no secrets: the repository publishes them, or a model made them up.
	public   map[string]bool
	pieces   pieces
	replacer *strings.Replacer // nil after a change
}

// known is what a [Set] knows of one value.
type known struct {
	places []place
	// certain is false while the value may yet turn out to be an ordinary word.
	certain bool
	// standIn says that commands find this value in place of a real one.
	standIn bool
}

// A place is the text around a value where it is redacted. The zero place is everywhere.
type place struct{ before, after string }

// Add adds credentials. It ignores those too short or plain to redact without mangling code.
func (s *Set) Add(values ...string) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		s.addValue(value)
		s.mu.Lock()
		if k := s.values[value]; k != nil && !k.certain {
			k.certain = true
			s.replacer = nil // it may have been taken for an ordinary word
		}
		s.mu.Unlock()
	}
}

// addValue adds what is a credential, as far as its name or place tells.
func (s *Set) addValue(value string) {
	value = strings.TrimSpace(value)
	s.addPrivateKeys(value)
	if isDistinctive(value) {
		s.put("", value, "")
	}
}

// AddEnv adds the credentials among NAME=value pairs.
func (s *Set) AddEnv(environ []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if isCredential(name, value) {
			s.addSetting(name, value)
		} else {
			s.addEmbedded(value, false)
			s.addPrivateKeys(value)
		}
	}
}

func (s *Set) addEmbedded(value string, guess bool) {
	for _, at := range embedded(value, guess) {
		part := value[at.start:at.end]
		s.addValue(part)
		if decoded, err := url.PathUnescape(part); err == nil {
			s.addValue(decoded)
		}
		if strings.HasPrefix(value[at.end:], "@") {
			s.addBetween(":", part, "@")
		} else if name := strings.LastIndexAny(value[:at.start], "?&; "); strings.HasSuffix(value[:at.start], "=") {
			s.addBetween(value[name+1:at.start], part, "")
		}
	}
}

// addBetween covers a password that is too plain to redact everywhere, such as a dictionary
// word, in the one setting where it is unmistakable.
func (s *Set) addBetween(before, value, after string) {
	if len(value) >= 4 && !isDistinctive(value) && !isExample(value) && !isSettingValue(value) {
		s.put(before, value, after)
	}
}

func (s *Set) put(before, value, after string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]*known{}
	}
	k := s.values[value]
	if k == nil {
		k = &known{certain: looksLikeCredential(value)}
		s.values[value] = k
	}
	if p := (place{before, after}); !slices.Contains(k.places, p) {
		k.places = append(k.places, p)
		s.replacer = nil
	}
}

// secrets returns the known values that are not public. The caller holds the mutex.
func (s *Set) secrets() map[string]*known {
	values := maps.Clone(s.values)
	maps.DeleteFunc(values, func(value string, k *known) bool { return !k.certain && s.public[value] })
	return values
}

// Len returns how many real values are withheld.
func (s *Set) Len() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.secrets() {
		if !k.standIn {
			n++
		}
	}
	return n
}

// Doubtful returns the values that may be ordinary words. See [Set.Seen].
func (s *Set) Doubtful() (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for value, k := range s.secrets() {
		if !k.certain && !strings.Contains(value, "\n") {
			values = append(values, value)
		}
	}
	return values
}

// Seen says that a tracked file has a doubtful value in its text or path. It is then no secret, if it
// reads like a name or the file is a template of settings. A password that was committed stays one.
func (s *Set) Seen(file, value string) {
	if !IsFile(file) && (isName(value) || isTemplate(file)) {
		s.publish(value)
	}
}

// MadeUp takes text that a model wrote. The model has seen no real credential, so what has
// the shape of one there is a fake, and can be shown to the other models.
func (s *Set) MadeUp(text string) {
	for _, at := range shapes(text) {
		s.publish(text[at.start:at.end])
	}
}

func (s *Set) publish(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.public == nil {
		s.public = map[string]bool{}
	}
	if s.values[value] != nil && !s.public[value] {
		s.replacer = nil
	}
	s.public[value] = true
}

// Redact replaces with [Placeholder] each known value, also where it is escaped or encoded, 16 or more
// characters in a row of a random one, and whatever has the shape of a credential.
func (s *Set) Redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacer == nil {
		s.compile()
	}
	text = s.replacer.Replace(text)
	found := slices.DeleteFunc(shapes(text), func(at span) bool { return s.public[text[at.start:at.end]] })
	withhold := func(string) string { return Placeholder }
	text = replaceSpans(text, found, withhold)
	return replaceSpans(text, s.pieces.find(text), withhold)
}

// replaceSpans takes spans in order of their starts, which may overlap.
func replaceSpans(text string, spans []span, with func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range spans {
		if at.start >= done {
			out.WriteString(text[done:at.start] + with(text[at.start:at.end]))
		}
		done = max(done, at.end)
	}
	return out.String() + text[done:]
}

func (s *Set) compile() {
	replacements := map[string]string{}
	s.pieces = pieces{}
	for value, k := range s.secrets() {
		for _, p := range k.places {
			forms := escapedForms(value)
			if p == (place{}) {
				s.pieces.add(value)
				for _, form := range encodedForms(value) {
					s.pieces.add(form)
					forms = append(forms, form)
				}
			}
			for _, form := range forms {
				replacements[p.before+form+p.after] = p.before + Placeholder + p.after
			}
		}
	}
	var pairs []string
	// Longest first, so that a secret which begins another does not leave the other's end.
	for _, old := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, old, replacements[old])
	}
	s.replacer = strings.NewReplacer(pairs...)
}

func escapedForms(value string) []string {
	asJSON, _ := json.Marshal(value) // a string always encodes
	quoted := strconv.Quote(value)   // as JSON encoders that leave <, > and & alone write it
	return []string{value, string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1], url.QueryEscape(value)}
}

// encodedForms returns the value in hexadecimal, and the base64 that it alone determines at each of
// the three offsets that it can have in longer data, as in a Basic header or a Kubernetes secret.
func encodedForms(value string) []string {
	if len(value) < 8 {
		return nil
	}
	forms := []string{hex.EncodeToString([]byte(value))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	return forms
}
