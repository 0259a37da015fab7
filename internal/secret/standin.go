package secret

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// StandIn returns what commands find in place of an untracked secret file, so that code which loads it
// still works, and the names of the settings that it replaced. Comments are left out. It is nil where no
// stand-in makes sense, as for a private key.
func (s *Set) StandIn(file string, content []byte) (standIn []byte, replaced []string) {
	name, text := strings.ToLower(path.Base(file)), decode(content)
	if isCertificate(name, text) {
		return content, nil
	}
	if !isSettings(name) {
		return nil, nil
	}
	s.AddFile(file, content)
	standIn = []byte{}
	for _, v := range settings(privateKey().ReplaceAllString(text, "PRIVATE KEY")) {
		if v.commented {
			continue
		}
		value := s.replaceSecrets(v.key, v.value)
		if value != v.value {
			replaced = append(replaced, v.key)
		}
		standIn = append(standIn, v.lead+v.quote+value+v.quote+"\n"...)
	}
	return standIn, replaced
}

func isCertificate(name, text string) bool {
	return path.Ext(name) == ".pem" && strings.Contains(text, "-----BEGIN ") && !strings.Contains(text, "PRIVATE KEY")
}

// replaceSecrets returns a setting's value with a stand-in for each secret in it.
func (s *Set) replaceSecrets(key, value string) string {
	var spans []span
	switch {
	case strings.Contains(value, "PRIVATE KEY"):
		return Placeholder
	case hidden(key, value) && !strings.HasPrefix(value, "{"):
		spans = []span{{0, len(value)}}
	default:
		spans = slices.Concat(embedded(value, true), shapes(value), s.find(value)) // a secret can recur under a harmless key
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return replaceSpans(value, spans, s.standInFor)
}

// find returns where text has the values that are redacted everywhere.
func (s *Set) find(text string) (found []span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for value, k := range s.secrets() {
		if at := strings.Index(text, value); at >= 0 && slices.Contains(k.places, place{}) {
			found = append(found, span{at, at + len(value)})
		}
	}
	return found
}

// structure is what a stand-in keeps besides punctuation: escapes, references and a label such as base64:.
var structure = lazy.Regexp(`^(?:base64:|[Bb]earer |\$2[aby]\$\d\d\$|eyJ[\w-]*\.)|%[0-9A-Fa-f]{2}|\\.|\$\{[^}]*\}`)

// standInFor returns a value with the length, prefix and alphabet of a secret. It depends on only
// one byte of the secret's hash, so that it is the same in every run and gives nothing away.
func (s *Set) standInFor(value string) string {
	s.mu.Lock()
	k := s.values[value]
	public := s.public[value] && (k == nil || !k.certain)
	s.mu.Unlock()
	if public || isExample(value) || isSettingValue(value) {
		return value
	}
	random := rand.New(rand.NewPCG(uint64(sha256.Sum256([]byte(value))[0]), uint64(len(value))))
	alphabets := []string{"0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}
	if strings.Trim(strings.ToLower(value), "0123456789abcdef-") == "" {
		alphabets = []string{"0123456789", "abcdef", "ABCDEF"}
	}
	out := []byte(value)
	for i := len(vendorPrefix(value)); i < len(out); i++ {
		switch kind := slices.IndexFunc(alphabets, func(a string) bool { return strings.IndexByte(a, out[i]) >= 0 }); {
		case kind >= 0 && strings.Trim(value[i+1:], "=") == "" && i+1 < len(value):
			out[i] = 'A' // before padding, strict base64 wants the spare bits clear
		case kind >= 0:
			out[i] = alphabets[kind][random.IntN(len(alphabets[kind]))]
		case out[i] > '~':
			out[i] = 'x'
		}
	}
	for _, at := range structure().FindAllStringIndex(value, -1) {
		copy(out[at[0]:], value[at[0]:at[1]])
	}
	standIn := string(out)
	if len(standIn) >= 8 {
		s.put("", standIn, "")
		s.mu.Lock()
		defer s.mu.Unlock()
		s.values[standIn].standIn = true
		s.values[standIn].certain = true
	}
	return standIn
}

// HasStandIn reports whether text has a stand-in's value.
func (s *Set) HasStandIn(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.values)), func(value string) bool {
		return s.values[value].standIn && strings.Contains(text, value)
	})
}

// Gained reports whether after has a stand-in, or a value that is certainly a secret, which before lacks.
func (s *Set) Gained(before, after string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for value, k := range s.values {
		isSecret := k.certain && looksLikeCredential(value)
		gained := strings.Contains(after, value) && !strings.Contains(before, value)
		if gained && (k.standIn || isSecret) {
			return true
		}
	}
	return false
}
