package review

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/workspace"
)

const (
	// Fewer lines are ordinary edits, which are better read in their context.
	minSubstituted   = 20
	maxSubstitutions = 8
	maxReplacedBytes = 200
	exampleWidth     = 160
)

// A unit is the smallest piece of text that a substitution may replace.
type unit string

const (
	wholeWords unit = "whole words"
	nameParts  unit = "also within camelCase and snake_case names"
)

// splits reports whether a position is inside a unit.
func (u unit) splits(s string, at int) bool {
	if at <= 0 || at >= len(s) || !ascii.InWord(s[at-1]) || !ascii.InWord(s[at]) {
		return false
	}
	startsHump := ascii.IsUpper(s[at]) && !ascii.IsUpper(s[at-1])
	startsPart := s[at-1] == '_' || s[at] == '_' || startsHump
	return u == wholeWords || !startsPart
}

// A substitution replaces each occurrence of a text that splits no unit.
type substitution struct {
	from, to string
	unit     unit
}

func (s substitution) apply(content string) string {
	var out strings.Builder
	done := 0
	for at := 0; ; {
		i := strings.Index(content[at:], s.from)
		if i < 0 {
			return out.String() + content[done:]
		}
		start := at + i
		end := start + len(s.from)
		at = start + 1
		if !s.unit.splits(content, start) && !s.unit.splits(content, end) {
			out.WriteString(content[done:start] + s.to)
			done = end
			at = end
		}
	}
}

// explains reports whether the file has no line left that the substitution would have changed.
func (s substitution) explains(d *workspace.FileDiff) bool {
	affected := map[string]bool{}
	for line := range strings.Lines(d.Old) {
		if s.apply(line) != line {
			affected[line] = true
		}
	}
	for line := range strings.Lines(d.New) {
		if affected[line] {
			return false
		}
	}
	return len(affected) > 0
}

// substitute states each substitution that explains many lines. It applies it to the old text of
// those files and compares them again, so their hunks then hold exactly what it does not explain.
func (s Summariser) substitute(diffs []*workspace.FileDiff) (sections []Section, substituted map[string]bool, err error) {
	substituted = map[string]bool{}
	for range maxSubstitutions {
		best := s.bestCandidate(diffs, wholeWords)
		if finer := s.bestCandidate(diffs, nameParts); finer.lines > best.lines {
			best = finer
		}
		if best.lines < minSubstituted {
			break
		}
		var paths []string
		for _, d := range best.files {
			d.Old = best.apply(d.Old)
			if d.Hunks, err = s.DiffTexts(d.Old, d.New); err != nil {
				return nil, nil, err
			}
			substituted[d.Path] = true
			paths = append(paths, d.Path)
		}
		sections = append(sections, Section{Title: "substitution", Text: fmt.Sprintf(
			"=== substitution, verified: every %q (%s) became %q in %s: %s\nAs in: %s\n",
			best.from, best.unit, best.to, text.Count(len(paths), "file"), pathList(paths),
			text.Line(best.example, exampleWidth))})
	}
	return sections, substituted, nil
}

// A candidate is a substitution, with the files that it holds for and the changed lines that suggest it there.
type candidate struct {
	substitution
	files   []*workspace.FileDiff
	lines   int
	example string
}

// An edit is a replaced line that suggests a substitution, with the text before and after that.
type edit struct {
	file          *workspace.FileDiff
	before, after string
}

func (s Summariser) bestCandidate(diffs []*workspace.FileDiff, u unit) (best candidate) {
	var order []substitution
	edits := map[substitution][]edit{}
	for _, d := range diffs {
		for _, pair := range replacedLines(d.Hunks) {
			if both := pair.from + "\n" + pair.to; s.Redact(both) != both { // a part of a secret would not be redacted
				continue
			}
			before, guesses := u.guess(pair.from, pair.to)
			for _, g := range guesses {
				if edits[g] == nil {
					order = append(order, g)
				}
				edits[g] = append(edits[g], edit{file: d, before: before, after: pair.from[len(before)+len(g.from):]})
			}
		}
	}
	for _, narrow := range order {
		if len(edits[narrow]) < max(minSubstituted, best.lines) {
			continue
		}
		for _, sub := range []substitution{widen(narrow, edits[narrow]), narrow} {
			if c := try(sub, narrow, edits[narrow]); c.lines > best.lines {
				best = c
			}
		}
	}
	return best
}

func try(sub, narrow substitution, edits []edit) candidate {
	c := candidate{substitution: sub}
	if strings.TrimSpace(sub.from) == "" || len(sub.from)+len(sub.to) > maxReplacedBytes {
		return c
	}
	holds := false
	for i, e := range edits {
		if i == 0 || e.file != edits[i-1].file {
			holds = sub.explains(e.file)
			if holds {
				c.files = append(c.files, e.file)
			}
		}
		if holds {
			c.lines++
			c.example = sub.apply(e.before + narrow.from + e.after)
		}
	}
	return c
}

// replacedLines pairs the removed lines of each run of changes with the added lines that follow them.
func replacedLines(hunks string) (pairs []substitution) {
	var removed []string
	for line := range strings.SplitSeq(hunks, "\n") {
		switch {
		case strings.HasPrefix(line, "-"):
			removed = append(removed, line[1:])
		case strings.HasPrefix(line, "+") && len(removed) > 0:
			pairs = append(pairs, substitution{from: removed[0], to: line[1:]})
			removed = removed[1:]
		case !strings.HasPrefix(line, `\`):
			removed = nil
		}
	}
	return pairs
}

// guess returns the start that two lines share, and what may have been replaced after it:
// all that differs or, in case the line holds it twice, the first unit of that.
func (u unit) guess(old, updated string) (before string, guesses []substitution) {
	head := len(u.commonPrefix(old, updated))
	before, old, updated = old[:head], old[head:], updated[head:]
	tail := len(u.commonSuffix(old, updated))
	whole := substitution{old[:len(old)-tail], updated[:len(updated)-tail], u}
	return before, slices.Compact([]substitution{whole, {u.first(whole.from), u.first(whole.to), u}})
}

// widen adds the text, up to a space, that surrounds every edit: from "old" to "example.com/old/".
func widen(s substitution, edits []edit) substitution {
	before, after := edits[0].before, edits[0].after
	for _, e := range edits {
		before = s.unit.commonSuffix(before, e.before)
		after = s.unit.commonPrefix(after, e.after)
	}
	const stops = " \t\r\"'`"
	before = before[strings.LastIndexAny(before, stops)+1:]
	after = after[:strings.IndexAny(after+" ", stops)]
	return substitution{before + s.from + after, before + s.to + after, s.unit}
}

func (u unit) first(s string) string {
	end := min(1, len(s))
	for u.splits(s, end) {
		end++
	}
	return s[:end]
}

// commonPrefix and commonSuffix split no unit.
func (u unit) commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for u.splits(a, n) || u.splits(b, n) {
		n--
	}
	return a[:n]
}

func (u unit) commonSuffix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for u.splits(a, len(a)-n) || u.splits(b, len(b)-n) {
		n--
	}
	return a[len(a)-n:]
}
