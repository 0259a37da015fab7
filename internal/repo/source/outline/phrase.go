package outline

import (
	"slices"
	"strings"
)

// A phrase is a run of tokens in which a bracketed group is only its opening bracket.
type phrase []token

// at returns an empty token outside the phrase.
func (p phrase) at(i int) token {
	if i < 0 || i >= len(p) {
		return token{}
	}
	return p[i]
}

func (p phrase) index(words string) int {
	return slices.IndexFunc(p, func(t token) bool { return t.is(words) })
}

// before returns the phrase up to the first of words.
func (p phrase) before(words string) phrase {
	if i := p.index(words); i >= 0 {
		return p[:i]
	}
	return p
}

// skip drops leading words.
func (p phrase) skip(words string) phrase {
	for len(p) > 0 && p[0].is(words) {
		p = p[1:]
	}
	return p
}

func (p phrase) lastWord() string {
	for _, t := range slices.Backward(p) {
		if t.isWord() {
			return t.text
		}
	}
	return ""
}

func (p phrase) String() string {
	var b strings.Builder
	for _, t := range p {
		b.WriteString(t.text)
	}
	return b.String()
}

// plain drops type parameters and arguments.
func (p phrase) plain() phrase {
	var kept phrase
	var open []int
	for _, t := range p {
		switch n := len(open) - 1; {
		case t.text == ">" && n >= 0:
			kept, open = kept[:open[n]], open[:n]
			continue
		case t.text == "<" && !kept.at(len(kept)-1).is("operator <"):
			open = append(open, len(kept))
		}
		kept = append(kept, t)
	}
	return kept
}

// items divides a phrase at its commas.
func (p phrase) items() []phrase {
	var parts []phrase
	for len(p) > 0 {
		part := p.before(",")
		parts, p = append(parts, part), p[min(len(part)+1, len(p)):]
	}
	return parts
}

// body returns the last group in braces, or an empty token.
func (p phrase) body() token {
	for _, t := range slices.Backward(p) {
		if t.text == "{" {
			return t
		}
	}
	return token{}
}
