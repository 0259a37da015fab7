package review

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/workspace"
)

const (
	// Fewer lines are ordinary edits, which are better read in their context.
	minSubstituted   = 20
	maxSubstitutions = 8
	maxReplacedBytes = 200
	// Trying a guess reads whole files, so only those that the most lines suggest are tried.
	maxGuessesTried = 8
)

// A unit is the smallest piece of text that a substitution may replace.
type unit string

const (
	wholeWords unit = "whole words"
	nameParts  unit = "also within camelCase and snake_case names"
)

// splits reports whether a position is inside a unit.
func (u unit) splits(s string, at int) bool {
	if at <= 0 || at >= len(s) {
		return false
	}
	if !ascii.InWord(s[at-1]) || !ascii.InWord(s[at]) {
		return !utf8.RuneStart(s[at])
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

// places yields the offset of each occurrence.
func (s substitution) places(content string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; {
			i := strings.Index(content[at:], s.from)
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(s.from)
			if s.unit.splits(content, start) || s.unit.splits(content, at) {
				at = start + 1
			} else if !yield(start) {
				return
			}
		}
	}
}

func (s substitution) apply(content string) string {
	var out strings.Builder
	done := 0
	for start := range s.places(content) {
		out.WriteString(content[done:start])
		out.WriteString(s.to)
		done = start + len(s.from)
	}
	return out.String() + content[done:]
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
func (s Summariser) substitute(ctx context.Context, diffs []*workspace.FileDiff) (sections []Section, changed map[string]bool, err error) {
	changed = map[string]bool{}
	for range maxSubstitutions {
		best := s.bestCandidate(ctx, diffs, wholeWords)
		if finer := s.bestCandidate(ctx, diffs, nameParts); finer.lines > best.lines {
			best = finer
		}
		if best.lines < minSubstituted {
			break
		}
		var paths []string
		found := hits{counts: map[kind]int{}, examples: map[kind][]string{}, seen: map[look]bool{}}
		for _, d := range best.files {
			if ctx.Err() != nil {
				return nil, nil, ctx.Err()
			}
			found.add(best.substitution, d, s.Redact)
			d.Old = best.apply(d.Old)
			if d.Hunks, err = s.DiffTexts(d.Old, d.New); err != nil {
				return nil, nil, err
			}
			changed[d.Path] = true
			paths = append(paths, d.Path)
		}
		if !found.inLongerNames {
			best.unit = wholeWords
		}
		sections = append(sections, Section{Title: "substitution", Text: fmt.Sprintf(
			"=== substitution, verified: every %q (%s) became %q in %s: %s\n%s",
			best.from, best.unit, best.to, text.Count(len(paths), "file"), pathList(paths), found.describe())})
	}
	return sections, changed, ctx.Err()
}

// A candidate is a substitution, with the files that it holds for and the changed lines that suggest it there.
type candidate struct {
	substitution
	files []*workspace.FileDiff
	lines int
}

// An edit is a replaced line that suggests a substitution, with the text before and after that.
type edit struct {
	file          *workspace.FileDiff
	line          substitution
	before, after string
}

func (s Summariser) bestCandidate(ctx context.Context, diffs []*workspace.FileDiff, u unit) (best candidate) {
	var order []substitution
	lines := 0
	edits := map[substitution][]edit{}
	for _, d := range diffs {
		for _, line := range replacedLines(d.Hunks) {
			lines++
			before, guesses := u.guess(line.from, line.to)
			for _, g := range guesses {
				if edits[g] == nil {
					order = append(order, g)
				}
				edits[g] = append(edits[g], edit{d, line, before, line.from[len(before)+len(g.from):]})
			}
		}
	}
	least := max(minSubstituted, lines/100) // to explain less would not shorten the diff
	order = slices.DeleteFunc(order, func(g substitution) bool { return len(edits[g]) < least || !g.canBeStated() })
	slices.SortStableFunc(order, func(a, b substitution) int { return len(edits[b]) - len(edits[a]) })
	for _, narrow := range order[:min(len(order), maxGuessesTried)] {
		if len(edits[narrow]) <= best.lines || ctx.Err() != nil {
			break
		}
		if !slices.ContainsFunc(edits[narrow][:minSubstituted], s.holdsNoSecret) {
			continue
		}
		for _, sub := range []substitution{widen(narrow, edits[narrow]), narrow} {
			if c := try(sub, edits[narrow]); c.lines > best.lines {
				best = c
			}
		}
	}
	return best
}

// holdsNoSecret reports whether any part of an edit's lines may be quoted. A part of a secret would not be redacted.
func (s Summariser) holdsNoSecret(e edit) bool {
	both := e.line.from + "\n" + e.line.to
	return s.Redact(both) == both
}

func (s substitution) canBeStated() bool {
	return strings.TrimSpace(s.from) != "" && len(s.from)+len(s.to) <= maxReplacedBytes
}

func try(sub substitution, edits []edit) candidate {
	c := candidate{substitution: sub}
	if !sub.canBeStated() {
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
