package secret

import "strings"

// Output is cut without regard to secrets: by cut and fold, in the header of a diff's hunk, around
// a search's match. So a long part of a random value is redacted like the whole.
const minPiece = 16

// pieces holds every run of minPiece bytes of some values.
type pieces map[string]bool

func (p pieces) add(value string) {
	if strings.HasPrefix(value, "eyJ") { // web tokens differ little but for their signatures
		value = value[strings.LastIndexByte(value, '.')+1:]
	}
	if len(value) <= minPiece || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		return
	}
	for at := 0; at+minPiece <= len(value); at++ {
		p[value[at:at+minPiece]] = true
	}
}

// find returns the random parts of text that are made of pieces, in order.
func (p pieces) find(text string) (found []span) {
	isPiece := func(at int) bool { return at+minPiece <= len(text) && p[text[at:at+minPiece]] }
	for at := 0; len(p) > 0 && at < len(text); at++ {
		if !isPiece(at) {
			continue
		}
		start := at
		for isPiece(at + 1) {
			at++
		}
		if looksLikeCredential(text[start : at+minPiece]) {
			found = append(found, span{pastEscape(text, start), at + minPiece})
		}
	}
	return found
}

// pastEscape moves a piece's start out of an escape such as \n or \u003c, so that JSON stays valid.
func pastEscape(text string, start int) int {
	const longest = len(`\u0000`)
	from := max(0, start-longest+1)
	switch i := from + strings.LastIndexByte(text[from:start], '\\'); {
	case i < from:
		return start
	case text[i+1] == 'u':
		return i + longest
	default:
		return max(start, i+2)
	}
}
