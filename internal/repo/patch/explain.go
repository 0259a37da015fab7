package patch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/text"
)

// maxPlaces is the most matches that are named.
const maxPlaces = 5

var (
	errNoMatch     = errors.New("does not match the file")
	errIndentation = errors.New("has other indentation than the file")
)

func ambiguous(places []int) error {
	var numbers []string
	for _, at := range places {
		numbers = append(numbers, strconv.Itoa(at+1))
	}
	const remedy = "quote more of the lines around the one you mean, with the file's own indentation"
	return fmt.Errorf("is ambiguous: it matches at lines %s; %s", text.List(numbers, maxPlaces), remedy)
}

// mismatch says why a hunk was not found, and shows what is there instead.
func (e *editor) mismatch(h hunk, s scope) error {
	old := h.side(insert)
	if places := e.find(old); len(places) > 0 {
		at := places[0]
		if !e.fits(loosest, h, at) {
			return fmt.Errorf("%w: an earlier hunk already changes the lines at %d; join the two hunks", errNoMatch, at+1)
		}
		return fmt.Errorf("%w: its lines are at %d, above its @@ line at %d; correct that line or leave it bare", errNoMatch, at+1, s.anchor+1)
	}
	at, found := e.likeliestStart(old, s.from)
	if !found {
		return fmt.Errorf("%w: nothing in its %s resembles %s; read the file and quote it exactly",
			errNoMatch, text.Count(len(e.lines), "line"), showLine(longest(old)))
	}
	wrong := 0
	for wrong < len(old)-1 && e.reads(loosest, old[wrong:wrong+1], at+wrong) {
		wrong++
	}
	const before, after = 6, 10
	first := max(0, at-1, min(at+wrong, len(e.lines))-before)
	last := min(len(e.lines), max(first+1, min(at+len(old)+2, at+wrong+after)))
	note := ""
	result := h.side(remove)
	isNear := func(place int) bool { return max(place-at, at-place) <= len(result) }
	if len(result) >= max(2, len(old)) && slices.ContainsFunc(e.find(result), isNear) {
		note = " The change seems to be there already."
	}
	return fmt.Errorf("%w: it has %s for line %d.%s %s", errNoMatch, showLine(old[wrong]), max(1, at+wrong+1), note, e.show(first, last))
}

// show quotes the lines from first up to last.
func (e *editor) show(first, last int) string {
	var b strings.Builder
	for _, l := range e.lines[first:last] {
		b.WriteString("\n" + clip(l.text))
	}
	return fmt.Sprintf("Lines %d-%d of %d really are:%s", first+1, last, len(e.lines), &b)
}

// likeliestStart returns where old would begin if it were quoted wrongly. Each line
// that it shares with the file votes for one alignment, and a rare line has more weight.
func (e *editor) likeliestStart(old []string, from int) (at int, found bool) {
	votes := make([]float64, len(old)+len(e.lines)) // shifted by len(old): a hunk can start above the file
	for offset, s := range old {
		if alike := e.like(s); loosest(s) != "" {
			for _, i := range alike {
				votes[len(old)+i-offset] += 1 / float64(len(alike))
			}
		}
	}
	// The longest line also votes for similar lines, in case it is the one that was misquoted.
	offset := slices.Index(old, longest(old))
	if probe := loosest(old[offset]); probe != "" && e.like(probe) == nil {
		for i, l := range e.lines {
			if similarity := similarity(probe, loosest(l.text)); similarity > 0.4 {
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
	return strings.ToValidUTF8(text.Cut(s, limit, "…"), "\ufffd")
}
