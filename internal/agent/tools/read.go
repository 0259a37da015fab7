package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/source/picture"
)

const (
	// FileLimit is the most bytes that one ref of a read returns.
	FileLimit = 50 << 10
	// ResultLimit is the usual bound of a whole result.
	ResultLimit = 200 << 10

	maxMatches = 100
	maxEntries = 300
)

// A Reader serves one conversation the files of one tree.
type Reader struct {
	Files *source.Files
	// Limit bounds one result, in bytes.
	Limit int
	// Numbered puts its number before each line, for a model that must cite lines.
	Numbered bool
	// Seen, if set, brings with each read the conventions that the model has not
	// yet had. With SkipSeen it also leaves out the lines that it has.
	Seen     *Seen
	SkipSeen bool
	// Logs, if set, serves refs to the output of earlier commands.
	Logs *Logs

	seenImages *Seen // if set, the images that it knows are left out even without SkipSeen
}

// A Passage is text for a model, with the lines of files and the images that it shows.
type Passage struct {
	Text   string
	Images []event.Image
	Quotes []event.Quote
}

// Append adds another passage to the end of this one.
func (p *Passage) Append(next Passage) {
	p.Text += next.Text
	p.Images = append(p.Images, next.Images...)
	p.Quotes = append(p.Quotes, next.Quotes...)
}

// LimitFor returns the bound of a result for a model with this window, in tokens.
func LimitFor(window int) int {
	return min(ResultLimit, cmp.Or(window, ResultLimit)) // at 3.5 bytes a token, under a third of it
}

// Read returns the text of each ref, or why it cannot. It is a mistake only if none resolves.
func (r Reader) Read(ctx context.Context, args ReadArgs) (agent.Result, error) {
	if len(args.Files) == 0 {
		return agent.Result{}, agent.Mistake(`Give "files": a list of refs, each path, path:10-80 or path#Symbol.`)
	}
	quoted, faults := r.Quote(ctx, args.Files)
	if quoted.Text == "" {
		return agent.Result{}, agent.Mistake(strings.Join(faults, "\n"))
	}
	return agent.Result{Text: quoted.Text + strings.Join(faults, "\n"), Images: quoted.Images, Quotes: quoted.Quotes}, ctx.Err()
}

// Quote returns the text of the refs that resolve, and the faults of the rest.
func (r Reader) Quote(ctx context.Context, refs []string) (out Passage, faults []string) {
	var paths, skipped []string
	for _, ref := range refs {
		if len(out.Text) > r.Limit {
			skipped = append(skipped, ref)
			continue
		}
		excerpts, err := r.resolve(ctx, ref)
		if dir, ok := errors.AsType[*source.DirError](err); ok {
			out.Text += Listing(ref, dir.Entries)
		} else if err != nil {
			faults = append(faults, err.Error())
		}
		for _, e := range excerpts {
			limit := min(FileLimit, r.Limit)
			tooLong := out.Text != "" && len(out.Text)+min(len(e.Text), limit) > r.Limit
			tooManyImages := e.Image != nil && len(out.Images) == picture.PerResult
			if tooLong || tooManyImages {
				skipped = append(skipped, ref)
				break
			}
			out.Append(r.Render(ctx, e, limit))
			paths = append(paths, e.Path)
		}
	}
	if len(skipped) > 0 {
		out.Text += fmt.Sprintf("[No room in one result; read these separately: %s]\n", strings.Join(skipped, ", "))
	}
	out.Append(r.Conventions(ctx, paths))
	return out, faults
}

func (r Reader) resolve(ctx context.Context, ref string) ([]source.Excerpt, error) {
	if r.Logs != nil && strings.HasPrefix(ref, logPrefix) {
		return r.Logs.resolve(ref)
	}
	return r.Files.Resolve(ctx, ref)
}

// Render writes an excerpt under its heading. Past limit bytes, a whole file
// gives its outline, and anything else as many lines as fit.
func (r Reader) Render(ctx context.Context, e source.Excerpt, limit int) Passage {
	if e.Image != nil {
		return r.renderImage(e)
	}
	rest := ""
	if len(e.Text) > limit {
		if e.From == 1 && e.To == e.Total {
			if outline, _ := r.Files.Outline(ctx, e.Path); outline != "" && len(outline) < limit {
				return Passage{Text: fmt.Sprintf("%s%s is %d KB, so this is its outline. Read %[2]s#Symbol or %[2]s:FROM-TO.\n%[4]s\n",
					heading, e.Path, len(e.Text)>>10, strings.TrimSuffix(outline, "\n"))}
			}
		}
		last := e.To
		e.Text = text.Head(e.Text, limit)
		if end := strings.LastIndexByte(e.Text, '\n'); end > 0 {
			e.Text = e.Text[:end]
		} else {
			e.Text += " [line cut]"
		}
		e.To = e.From + strings.Count(e.Text, "\n")
		if e.To < last {
			rest = fmt.Sprintf("[The rest is %s:%d-%d.]\n", e.Path, e.To+1, last)
		}
	}
	var out Passage
	if r.SkipSeen {
		out.Text = r.Seen.render(e) + rest
	} else {
		out.Text = render(e, r.Numbered) + rest
	}
	if e.Lossy {
		out.Text += r.lossyNote(e.Path)
	}
	out.Text += e.Note
	if r.Seen != nil {
		out.Quotes = append(out.Quotes, r.Seen.note(e))
	}
	return out
}

// renderImage gives a picture under its heading, unless the model has it already.
func (r Reader) renderImage(e source.Excerpt) Passage {
	e.Text = fmt.Sprintf("%x", sha256.Sum256(e.Image.Data)) // it counts as seen by this one line
	seen := cmp.Or(r.Seen, r.seenImages)
	if (r.SkipSeen || r.seenImages != nil) && seen.has(e) {
		return Passage{Text: fmt.Sprintf("[%s is as you saw it.]\n", e.Path)}
	}
	out := Passage{
		Text:   fmt.Sprintf("%s%s is an image, shown at %d×%d\n", heading, e.Path, e.Image.Width, e.Image.Height),
		Images: []event.Image{*e.Image},
	}
	if seen != nil {
		out.Quotes = append(out.Quotes, seen.note(e))
	}
	return out
}

// lossyNote tells the user that a file could not be decoded, and returns what tells the model.
func (r Reader) lossyNote(path string) string {
	r.Files.ShownLossy(path)
	return fmt.Sprintf("[%s is not UTF-8, nor all in a declared encoding, so some of it cannot be shown or searched. "+
		"To read that, run iconv -f ENCODING -t UTF-8 on it. An edit may quote and add only ASCII.]\n", path)
}

// Conventions returns the rules for these paths that the model has not yet had.
func (r Reader) Conventions(ctx context.Context, paths []string) Passage {
	var out Passage
	if r.Seen == nil {
		return out
	}
	files, _ := r.Files.Conventions(ctx, paths) // a read does not fail for want of them
	for _, e := range files {
		if !r.Seen.has(e) {
			out.Append(r.Render(ctx, e, min(FileLimit, r.Limit)))
			r.Seen.note(e) // also any part that was too long to show
		}
	}
	if out.Text != "" {
		out.Text = "Repository conventions, to be followed:\n" + out.Text
	}
	return out
}

// Listing writes a directory's entries.
func Listing(dir string, entries []string) string {
	return heading + dir + " holds:\n" + text.Column(entries, maxEntries)
}

// Search returns the matching lines, grouped by file.
func (r Reader) Search(ctx context.Context, args SearchArgs) (agent.Result, error) {
	found, err := r.Files.Search(ctx, args.Pattern, args.Path, maxMatches)
	if err != nil {
		return agent.Result{}, agent.Mistake(err.Error())
	}
	var out strings.Builder
	if len(found.Matches) == 0 {
		out.WriteString("No matches.\n")
	}
	for i, m := range found.Matches {
		if out.Len() > r.Limit {
			break
		}
		found.Counts[m.Path]--
		if i == 0 || m.Path != found.Matches[i-1].Path {
			fmt.Fprintln(&out, m.Path)
		}
		if m.Line > 0 {
			fmt.Fprintf(&out, "%d: %s\n", m.Line, strings.TrimSpace(m.Text))
		}
	}
	if found.Lossy != "" {
		out.WriteString(r.lossyNote(found.Lossy))
	}
	return agent.Result{Text: out.String() + matchesLeft(found.Counts, args.Pattern == "")}, nil
}

// matchesLeft says where the matches are that were not shown: in which files or, if those
// are too many or are themselves the matches, in which directories.
func matchesLeft(counts map[string]int, listing bool) string {
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	if len(counts) == 0 {
		return ""
	}
	total := 0
	places := map[string]int{}
	for name, n := range counts {
		if listing || len(counts) > maxMatches {
			name = path.Dir(name) + "/"
		}
		places[name] += n
		total += n
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(places)) {
		list = append(list, fmt.Sprintf("%s (%d)", name, places[name]))
	}
	return fmt.Sprintf("[%d more; narrow the pattern or the path. They are in %s]\n", total, text.List(list, maxMatches))
}
