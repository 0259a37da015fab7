package brief

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/source/picture"
)

// packLimit bounds a pack, in bytes. The implementer can read whatever it leaves out.
const packLimit = 400 << 10

// A Packer writes what an implementer is told of a brief.
type Packer struct {
	Files *source.Files
	Root  string
	// Window is the implementer's context window in tokens, or 0 if unknown.
	Window int
}

// A Pack is the messages that open an implementer's conversation, and an account of them.
type Pack struct {
	Messages []event.Message
	Pieces   []event.Piece

	text   strings.Builder
	quotes []event.Quote // of text
	images []event.Image
}

func (p *Pack) add(name, why, text string) {
	if text != "" {
		p.text.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		p.Pieces = append(p.Pieces, event.Piece{Name: name, Source: why, Bytes: len(text)})
	}
}

func (p *Pack) title(text string) {
	if p.text.Len() > 0 {
		p.text.WriteString("\n")
	}
	p.text.WriteString("# " + text + "\n")
}

// cut ends a message.
func (p *Pack) cut(shared bool) {
	if p.text.Len() > 0 {
		m := event.Message{From: event.User, Text: p.text.String(), Images: p.images, Quotes: p.quotes, Shared: shared}
		p.Messages = append(p.Messages, m)
		p.images = nil
		p.quotes = nil
		p.text.Reset()
	}
}

// Opening packs a brief, from what changes least to what changes most, so that
// other briefs find as much of it cached as they have in common. account is what
// an earlier implementer left, if there was one.
func (k Packer) Opening(ctx context.Context, b event.Brief, account string) (*Pack, error) {
	p := &Pack{}
	top, err := k.Files.Conventions(ctx, nil)
	if err != nil {
		return nil, err
	}
	p.title("Repository")
	p.text.WriteString("Paths are relative to its root.\n")
	k.addConventions(ctx, p, top)
	p.cut(true)

	briefed := k.addFiles(ctx, p, b.Files)
	var paths []string
	for _, e := range briefed {
		paths = append(paths, e.Path)
	}
	nested, err := k.Files.Conventions(ctx, Paths(k.Root, b))
	if err != nil {
		return nil, err
	}
	k.addConventions(ctx, p, slices.DeleteFunc(nested, func(e source.Excerpt) bool {
		return slices.Contains(top, e) || slices.Contains(briefed, e)
	}))
	if err := k.addVersions(ctx, p, paths); err != nil {
		return nil, err
	}
	p.cut(true)

	p.title("Brief")
	addTerms(p, b)
	addAccount(p, account)
	p.cut(false)
	return p, nil
}

// Revision packs an amendment for the implementer that has the brief. merged is
// the brief with the amendment worked in, and news is what else it must know.
func (k Packer) Revision(ctx context.Context, revision, merged event.Brief, news string) *Pack {
	p := &Pack{}
	refs := slices.Clone(revision.Files)
	for _, path := range slices.Concat(revision.Writes, revision.MayChange) { // it cannot edit a file that it has not seen
		if excerpts, err := k.Files.Resolve(ctx, path); err == nil && len(excerpts) == 1 && !slices.Contains(merged.Files, path) {
			refs = append(refs, path)
		}
	}
	k.addFiles(ctx, p, refs)
	p.title("The brief is amended; go on with the work")
	if len(revision.Writes) > 0 {
		revision.Writes = merged.Writes
	}
	revision.Decisions = merged.Decisions
	addTerms(p, revision)
	addAccount(p, news)
	p.cut(false)
	return p
}

// Paths returns where a brief reads and writes, for finding the conventions that govern it.
func Paths(root string, b event.Brief) []string {
	paths := NewScope(root, b.Writes).anchors()
	for _, text := range b.Files {
		if ref, err := source.ParseRef(text); err == nil {
			paths = append(paths, ref.Path)
		}
	}
	return paths
}

func (k Packer) limit() int {
	if k.Window > 0 {
		return min(packLimit, k.Window) // at 3.5 bytes a token, under a third of the window
	}
	return packLimit
}

// render writes an excerpt for the pack's current message.
func (k Packer) render(ctx context.Context, p *Pack, e source.Excerpt, limit int) string {
	passage := tools.Reader{Files: k.Files, Seen: &tools.Seen{}}.Render(ctx, e, limit)
	p.quotes = append(p.quotes, passage.Quotes...)
	p.images = append(p.images, passage.Images...)
	return passage.Text
}

// addFiles quotes the refs as far as they fit, and returns what it quoted.
func (k Packer) addFiles(ctx context.Context, p *Pack, refs []string) (briefed []source.Excerpt) {
	if len(refs) > 0 {
		p.title("Files")
	}
	const least = 2 << 10 // enough for a short outline, or a start and the ref of the rest
	room := k.limit()
	for _, ref := range refs {
		excerpts, err := k.Files.Resolve(ctx, ref)
		if dir, ok := errors.AsType[*source.DirError](err); ok {
			p.add(ref, "the brief's files", tools.Listing(ref, dir.Entries))
		} else if err != nil { // it passed the gate, so earlier work moved it
			p.add(ref, "the brief's files, no longer there", err.Error())
		}
		for _, e := range excerpts {
			if slices.ContainsFunc(briefed, func(had source.Excerpt) bool {
				return had.Path == e.Path && had.From <= e.From && e.To <= had.To
			}) {
				continue
			}
			quote := fmt.Sprintf("[No room for %s here; read it.]", ref)
			tooManyImages := e.Image != nil && len(p.images) == picture.PerMessage
			if room > 0 && !tooManyImages {
				quote = k.render(ctx, p, e, max(room/2, least))
			}
			room -= len(quote)
			p.add(name(e), "the brief's files", quote)
			briefed = append(briefed, e)
		}
	}
	return briefed
}

func (k Packer) addConventions(ctx context.Context, p *Pack, files []source.Excerpt) {
	if len(files) > 0 {
		p.title("Conventions, to be followed")
	}
	for _, e := range files {
		p.add(name(e), "repository conventions", k.render(ctx, p, e, min(tools.FileLimit, k.limit()/2)))
	}
}

func name(e source.Excerpt) string {
	if e.From <= 1 && e.To == e.Total {
		return e.Path
	}
	return source.Ref{Path: e.Path, From: e.From, To: e.To}.String()
}

func (k Packer) addVersions(ctx context.Context, p *Pack, paths []string) error {
	installed, err := k.Files.Versions(ctx, paths)
	if len(installed) == 0 {
		return err
	}
	var list strings.Builder
	for _, d := range installed {
		fmt.Fprintf(&list, "- %s %s", d.Name, d.Version)
		if d.Ref != "" {
			fmt.Fprintf(&list, " (source: %s)", d.Ref)
		}
		list.WriteString("\n")
	}
	p.title("Installed versions")
	p.add("versions", "the toolchain, and what the files import", list.String())
	return err
}

func addTerms(p *Pack, b event.Brief) {
	p.add("spec", "the brief", b.Spec)
	p.add("standing decisions", "this session's briefs", bullets("Standing decisions, of which a later overrides an earlier:", b.Decisions))
	p.add("writes", "the brief", bullets("You may change only:", b.Writes))
	p.add("tests that may change", "the brief", bullets("Existing tests that you may alter:", b.MayChange))
	var checks []string
	for _, a := range b.Acceptance {
		line := "`" + a.Command + "`"
		if a.Expect != "" {
			line += fmt.Sprintf(", printing %q", a.Expect)
		}
		if a.NoNewFailures {
			line += ", apart from tests that already fail"
		}
		checks = append(checks, line)
	}
	p.add("acceptance", "the brief", bullets("These must pass:", checks))
	if b.NoChecks != "" && len(checks) == 0 {
		p.add("acceptance", "the brief", "\nNo command checks this change: "+b.NoChecks)
	}
}

func addAccount(p *Pack, account string) {
	if account != "" {
		p.title("Where the work stands")
		p.add("account", "bungyo, of the work so far", account)
	}
}

func bullets(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n" + title + "\n- " + strings.Join(items, "\n- ")
}
