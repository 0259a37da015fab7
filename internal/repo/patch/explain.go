package patch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/text"
)

func ambiguous(places []int) error {
	var numbers []string
	for _, at := range places[:min(len(places), maxPlaces)] {
		numbers = append(numbers, strconv.Itoa(at+1))
	}
	list := strings.Join(numbers[:len(numbers)-1], ", ") + " and " + numbers[len(numbers)-1]
	if len(places) >= maxPlaces {
		list += ", at least"
	}
	const remedy = "quote more of the lines around the one you mean, with the file's own indentation"
	return fmt.Errorf("%w: it matches at lines %s; %s", ErrAmbiguous, list, remedy)
}

// mismatch says why a hunk was not found, and shows what is there instead.
func (e *editor) mismatch(h hunk, s scope) error {
	old := h.side(insert)
	for at := range e.index.find(typography, old, 0, len(e.index.lines)) {
		if e.collides(h, at) {
			return fmt.Errorf("%w: an earlier hunk already changes the lines at %d; join the two hunks", ErrNoMatch, at+1)
		}
		return fmt.Errorf("%w: its lines are at %d, above its @@ line at %d; correct that line or leave it bare", ErrNoMatch, at+1, s.anchor+1)
	}
	at, found := e.likeliestStart(old, s.from)
	if !found {
		return fmt.Errorf("%w: nothing in its %s resembles %s; read the file and quote it exactly",
			ErrNoMatch, text.Count(len(e.index.lines), "line"), showLine(longest(old)))
	}
	keys, wrong := e.index.view(typography).keys, 0
	for wrong < len(old)-1 && at+wrong >= 0 && at+wrong < len(keys) && keys[at+wrong] == typography.key(old[wrong]) {
		wrong++
	}
	const before, after = 6, 10
	first := max(0, at-1, min(at+wrong, len(e.index.lines))-before)
	last := min(len(e.index.lines), max(first+1, min(at+len(old)+2, at+wrong+after)))
	var b strings.Builder
	for _, l := range e.index.lines[first:last] {
		b.WriteString("\n" + clip(l.text))
	}
	return fmt.Errorf("%w: it has %s where the file %s.%s Lines %d-%d really are:%s",
		ErrNoMatch, showLine(old[wrong]), e.describe(at+wrong), e.appliedAlready(h, at), first+1, last, b.String())
}

func (e *editor) describe(at int) string {
	switch {
	case at < 0:
		return "has not begun"
	case at >= len(e.index.lines):
		return "has ended"
	}
	return fmt.Sprintf("has %s (line %d)", showLine(e.index.lines[at].text), at+1)
}

func (e *editor) appliedAlready(h hunk, near int) string {
	if result := h.side(remove); len(result) > 1 && len(result) >= len(h.side(insert)) {
		for range e.index.find(outerSpace, result, near-len(result), near+len(result)) {
			return " The change seems to be there already."
		}
	}
	return ""
}

// likeliestStart returns where old would begin if it were quoted wrongly. Each line
// that it shares with the file votes for one alignment, and a rare line has more weight.
func (e *editor) likeliestStart(old []string, from int) (at int, found bool) {
	const sampled = 64
	file := e.index.view(typography)
	votes := make([]float64, len(old)+len(file.keys)) // shifted by len(old): a hunk can start above the file
	for offset := 0; offset < len(old); offset += 1 + len(old)/sampled {
		if key := typography.key(old[offset]); key != "" {
			for _, i := range file.places[key] {
				votes[len(old)+i-offset] += 1 / float64(len(file.places[key]))
			}
		}
	}
	// The longest line also votes for similar lines, in case it is the one that was misquoted.
	offset := slices.Index(old, longest(old))
	if probe := typography.key(old[offset]); probe != "" && file.places[probe] == nil {
		for i, key := range file.keys {
			if similarity := similarity(probe, key); similarity > 0.4 {
				votes[len(old)+i-offset] += similarity / 2
			}
		}
	}
	best := 0
	for i, v := range votes {
		winsTie := v == votes[best] && best-len(old) < from
		if v > votes[best] || winsTie {
			best = i
		}
	}
	return best - len(old), votes[best] > 0
}

// similarity is the share of two lines that their common start and end make up.
func similarity(a, b string) float64 {
	head, tail, n := 0, 0, min(len(a), len(b))
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail < n && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return float64(2*(head+tail)) / float64(len(a)+len(b))
}

func longest(lines []string) string {
	return slices.MaxFunc(lines, func(a, b string) int { return len(strings.TrimSpace(a)) - len(strings.TrimSpace(b)) })
}

func showLine(s string) string {
	if s = strings.TrimSpace(s); s == "" {
		return "a blank line"
	}
	return "`" + clip(s) + "`"
}

func clip(s string) string {
	const limit = 300
	if len(s) > limit {
		s = text.Head(s, limit) + "…"
	}
	return strings.ToValidUTF8(s, "\ufffd")
}
