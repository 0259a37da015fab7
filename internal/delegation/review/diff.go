package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
)

// A Section is the part of a review that is about one file, or about several that changed alike.
type Section struct{ Title, Text string }

// A Summariser writes a change as briefly as it can without hiding what a model wrote.
type Summariser struct {
	// DiffTexts returns the unified hunks between two texts.
	DiffTexts func(before, after string) (string, error)
	// Redact removes secrets.
	Redact func(string) string
	// Generators holds, by path, the command that was seen to write that very file from nothing.
	Generators map[string]string
}

// Sections writes the substitutions first, then the moves, and then whatever those leave unexplained.
func (s Summariser) Sections(ctx context.Context, diffs []workspace.FileDiff) ([]Section, error) {
	diffs = slices.Clone(diffs)
	var editable []*workspace.FileDiff
	for i, d := range diffs {
		if d.Old != "" && d.New != "" && s.Generators[d.Path] == "" && !toolchain.IsLockFile(d.Path) {
			editable = append(editable, &diffs[i])
		}
	}
	sections, substituted, err := s.substitute(ctx, editable)
	if err != nil {
		return nil, err
	}
	var moves []workspace.FileDiff
	var files []Section
	for _, d := range diffs {
		nothingElse := d.Hunks == "" && d.Decoded == "" && len(d.Notes) == 0
		switch {
		case nothingElse && d.Kind == workspace.Moved:
			moves = append(moves, d)
			continue
		case nothingElse && substituted[d.Path]:
			continue
		case substituted[d.Path]:
			d.Notes = append(slices.Clip(d.Notes), "after the substitution")
		}
		written, err := s.file(d)
		if err != nil {
			return nil, err
		}
		files = append(files, Section{Title: d.Path, Text: written})
	}
	return slices.Concat(sections, moveSections(moves), files), nil
}

func (s Summariser) file(d workspace.FileDiff) (string, error) {
	switch command := s.Generators[d.Path]; {
	case d.Kind == workspace.Deleted:
		return fmt.Sprintf("%s: deleted, %s\n", workspace.QuotePath(d.Path), text.Count(d.Removed, "line")), nil
	case command != "":
		return fmt.Sprintf("%s+%d -%d, not shown: bungyo reproduced this file with `%s`\n", d.Heading(), d.Added, d.Removed, command), nil
	case toolchain.IsLockFile(d.Path):
		return s.lockFile(d)
	}
	return d.Text(), nil
}

// Pages puts sections on pages of at most about limit bytes.
func Pages(sections []Section, limit int) []string {
	var pages []string
	var page strings.Builder
	turn := func() {
		pages = append(pages, page.String())
		page.Reset()
	}
	for _, s := range sections {
		rest := s.Text
		if page.Len() > 0 && page.Len()+len(rest) > limit && len(rest) <= limit {
			turn()
		}
		for page.Len()+len(rest) > limit {
			part := text.Head(rest, max(0, limit-page.Len()))
			if end := strings.LastIndexByte(part, '\n'); end >= 0 {
				part = part[:end+1]
			}
			page.WriteString(part)
			turn()
			rest = rest[len(part):]
			fmt.Fprintf(&page, "%s, continued\n", text.Line(s.Title, limit/8))
		}
		page.WriteString(rest)
	}
	if page.Len() > 0 {
		turn()
	}
	return pages
}

const fence = "~~~"

// longAddition matches added lines that are enough in a row for a block to be shorter than their plus signs.
var longAddition = lazy.Regexp(`(?m)(?:^\+.*\n){16,}`)

// WithBlocks writes each long run of added lines as one block, for a model. A plus
// sign costs a token on each line, which is nearly a tenth of the price of new code.
func WithBlocks(page string) string {
	return longAddition().ReplaceAllStringFunc(page, func(run string) string {
		if strings.Contains(run, fence) { // it could pass for the end of the block
			return run
		}
		lines := strings.ReplaceAll(run[1:], "\n+", "\n")
		return fmt.Sprintf("[%d added lines]\n%s\n%s%[2]s\n", strings.Count(run, "\n"), fence, lines)
	})
}
