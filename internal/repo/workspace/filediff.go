package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bungyo/internal/repo/charset"
)

// maxMoveCandidates bounds the search for files that were both moved and edited. Other moves are always found.
const maxMoveCandidates = 5000

// A FileDiff is one file's change as a person can read it.
type FileDiff struct {
	Change
	// MovedFrom is the old path of a file that moved.
	MovedFrom string
	// Notes say what the hunks do not, such as "now executable".
	Notes []string
	// Old and New are what can be read of the two versions, and Hunks is their unified diff.
	Old, New, Hunks string
	// Decoded spells out new text that the hunks show only as a blob.
	Decoded string
}

// Heading returns a line such as "=== run.sh (modified, now executable)".
func (d FileDiff) Heading() string {
	kind := string(d.Kind)
	if d.Kind == Moved {
		kind += " from " + QuotePath(d.MovedFrom)
	}
	return fmt.Sprintf("=== %s (%s)\n", QuotePath(d.Path), strings.Join(append([]string{kind}, d.Notes...), ", "))
}

// Text returns the heading and the hunks.
func (d FileDiff) Text() string {
	return d.Heading() + strings.ReplaceAll(d.Hunks, "\r\n", "\n") + d.Decoded
}

// QuotePath quotes a path that could pass for several lines or several paths.
func QuotePath(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || strings.ContainsAny(name, "{},*") || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

// Diff returns each changed file's difference, with that many lines of context.
func (r *Repo) Diff(ctx context.Context, from, to Tree, contextLines int) ([]FileDiff, error) {
	moves := "-l" + strconv.Itoa(maxMoveCandidates)
	out, err := r.store.diffTree(ctx, from, to, "-z", "--raw", "--patch", "--find-renames", moves, unified(contextLines))
	if err != nil {
		return nil, err
	}
	deltas, out := parseRaw(out)
	var changed []version
	for _, d := range deltas {
		if d.From.ID != d.To.ID || d.To.Mode == modeLink { // a link that has only moved may now lead elsewhere
			changed = append(changed, d.From, d.To)
		}
	}
	contents, err := r.store.git.contents(ctx, changed...)
	if err != nil {
		return nil, err
	}
	var encoded []string
	for _, d := range deltas {
		if !charset.Plain(contents[d.From.ID]) || !charset.Plain(contents[d.To.ID]) {
			encoded = append(encoded, d.Path, cmp.Or(d.MovedFrom, d.Path))
		}
	}
	declared := r.Charsets(ctx, encoded...)
	sections := strings.Split(strings.TrimSuffix(out, "\n"), "\ndiff --git ")
	diffs := make([]FileDiff, len(deltas))
	for i, d := range deltas {
		// Git shows a file that becomes a link, or the reverse, as a deletion and an addition.
		n := 1
		if d.kind() == Modified && d.From.Mode.regular() != d.To.Mode.regular() {
			n = 2
		}
		if len(sections) < n {
			return nil, fmt.Errorf("git diff-tree gave no diff for %q", d.Path)
		}
		diff := &diffs[i]
		diff.Change = Change{Path: d.Path, Kind: d.kind()}
		diff.MovedFrom = d.MovedFrom
		diff.Hunks = hunksOf(sections[:n]...)
		sections = sections[n:]
		if err := r.describe(ctx, diff, d, contents, declared, contextLines); err != nil {
			return nil, err
		}
	}
	return diffs, nil
}

// DiffTexts returns the unified hunks that turn one text into another.
func (r *Repo) DiffTexts(ctx context.Context, before, after string, contextLines int) (string, error) {
	if before == after {
		return "", nil
	}
	args := []string{"diff", "--text", unified(contextLines)}
	for _, text := range []string{before, after} {
		id, err := r.store.git.hashObject(ctx, text)
		if err != nil {
			return "", err
		}
		args = append(args, id)
	}
	out, err := r.store.git.run(ctx, args...)
	return hunksOf(strings.TrimSuffix(out, "\n")), err
}

func unified(contextLines int) string { return "--unified=" + strconv.Itoa(max(0, contextLines)) }

func hunksOf(sections ...string) (hunks string) {
	for _, section := range sections {
		if _, rest, ok := strings.Cut(section, "\n@@ "); ok {
			hunks += "@@ " + rest + "\n"
		}
	}
	return hunks
}

// describe completes a diff that has git's own hunks, and replaces those if they are not what can be read.
func (r *Repo) describe(
	ctx context.Context, diff *FileDiff, d delta, contents map[string]string, declared map[string]charset.Charset, contextLines int,
) (err error) {
	before, after := contents[d.From.ID], contents[d.To.ID]
	var oldForm, newForm string
	diff.Old, oldForm = readable(before, declared[cmp.Or(diff.MovedFrom, d.Path)])
	diff.New, newForm = readable(after, declared[d.Path])
	diff.Binary = oldForm == formBinary || newForm == formBinary
	diff.Decoded = decodedBlobs(before, after)
	if diff.Hunks == "" || diff.Old != before || diff.New != after {
		if diff.Hunks, err = r.DiffTexts(ctx, diff.Old, diff.New, contextLines); err != nil {
			return err
		}
	}
	diff.Added = strings.Count(diff.Hunks, "\n+")
	diff.Removed = strings.Count(diff.Hunks, "\n-")
	if !d.From.Mode.regular() && !d.To.Mode.regular() {
		diff.Hunks = strings.ReplaceAll(diff.Hunks, "\n\\ No newline at end of file", "")
	}

	notes := []string{modeNote(d.From.Mode, d.To.Mode)}
	if d.To.Mode == modeLink && (path.IsAbs(after) || !filepath.IsLocal(path.Join(path.Dir(d.Path), after))) {
		notes = append(notes, "points outside the repository or to an absolute path")
	}
	if d.From.exists() && d.To.exists() && oldForm != newForm {
		notes = append(notes, "was "+cmp.Or(oldForm, "UTF-8"), "now "+cmp.Or(newForm, "UTF-8"))
	} else {
		notes = append(notes, cmp.Or(oldForm, newForm))
	}
	if diff.Old == diff.New && before != after && oldForm == newForm && !diff.Binary {
		notes = append(notes, "the same text in other bytes")
	}
	if was, is := lineEndings(diff.Hunks, '-'), lineEndings(diff.Hunks, '+'); was != "" && is != "" && was != is {
		notes = append(notes, "line endings "+was+" to "+is)
	}
	diff.Notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return nil
}

func modeNote(from, to mode) string {
	switch {
	case from.regular() && to == modeLink:
		return "now a symbolic link"
	case from == modeLink && to.regular():
		return "no longer a symbolic link"
	case from == modeLink || to == modeLink:
		return "symbolic link"
	case from == modeNone && to == modeExec:
		return "executable"
	case from == modeFile && to == modeExec:
		return "now executable"
	case from == modeExec && to == modeFile:
		return "no longer executable"
	}
	return ""
}

// lineEndings names the line endings on one side of hunks, since the text does not show them.
func lineEndings(hunks string, sign byte) (kind string) {
	lines := slices.Collect(strings.Lines(hunks))
	for i, line := range lines {
		onThisSide := line[0] == sign || line[0] == ' '
		unterminated := i+1 < len(lines) && lines[i+1][0] == '\\'
		if !onThisSide || unterminated {
			continue
		}
		ending := "LF"
		if strings.HasSuffix(line, "\r\n") {
			ending = "CRLF"
		}
		if kind != "" && kind != ending {
			return "mixed"
		}
		kind = ending
	}
	return kind
}
