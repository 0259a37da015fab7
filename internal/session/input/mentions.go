package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/source/picture"
)

var (
	// otherRef matches a ref that is no path, such as dep:NAME or a URL.
	otherRef = lazy.Regexp(`^(dep|log|skill|https?):`)
	// skillMention is how Codex is asked to use a skill.
	skillMention = lazy.Regexp(`\B\$([a-z][\w-]*)`)
)

// named is what a message names with @.
type named struct {
	refs       []string           // in the repository
	outside    []event.Attachment // elsewhere
	images     []event.Image
	imageNames []string
	// A mistake is one that the user can put right. A warning is about a word that is withheld, or may be no file.
	mistakes, warnings []string
}

// findNamed reads what a message names. Only the words that are surely the user's own may name images and outside files.
func (a Attacher) findNamed(ctx context.Context, input Input) (found named) {
	typed := event.Typed(input.Text)
	if a.Relayed || input.Relayed {
		typed = ""
	}
	byUser := map[string]bool{}
	for _, m := range source.Mentions(typed) {
		byUser[m.Spellings[0]] = true
	}
	for _, m := range source.Mentions(input.Text) {
		switch image := slices.IndexFunc(m.Spellings, picture.IsNamed); {
		case !byUser[m.Spellings[0]]:
			a.addMention(ctx, &found, a.Checkout, m)
		case image >= 0:
			a.addImage(&found, m.Spellings[image], m.Quoted)
		default:
			a.addMention(ctx, &found, a.Anywhere, m)
		}
	}
	for _, name := range droppedImages(typed, input.Pasted) {
		a.addImage(&found, name, false)
	}
	if words := skillMention().FindAllStringSubmatch(source.Prose(typed), -1); words != nil {
		skills := a.Checkout.Skills(ctx)
		for _, word := range words {
			if skill, ok := source.FindSkill(skills, word[1]); ok && skill.HasFiles && skill.ForUser {
				found.refs = append(found.refs, "skill:"+skill.Name)
			}
		}
	}
	return found
}

// addMention attaches a mention as text, or notes why it cannot be, if it was meant as a file.
func (a Attacher) addMention(ctx context.Context, n *named, files *source.Files, m source.Mention) {
	if otherRef().MatchString(m.Spellings[0]) {
		n.refs = append(n.refs, m.Name())
		return
	}
	err := n.addFirst(ctx, files, a.lookUpOrder(m.Spellings...))
	exists := func(dir string) bool { return disk.Exists(a.Root, dir) || disk.Exists(a.Root, a.Subdir, dir) }
	missing := errors.Is(err, fs.ErrNotExist)
	isText := missing && !m.NamesFile(exists)
	if err == nil || isText {
		return
	}
	fault := fmt.Sprintf("cannot attach @%s: %v", m.Name(), err)
	withheld := errors.Is(err, source.ErrSecret) || errors.Is(err, source.ErrHidden)
	mayBeNoPath := missing && !source.IsExplicitPath(m.Name())
	mayBeImportAlias := strings.HasPrefix(m.Name(), "/") && path.Ext(m.Name()) == ""
	if withheld || mayBeNoPath || mayBeImportAlias {
		n.warnings = append(n.warnings, fault)
	} else {
		n.mistakes = append(n.mistakes, fault)
	}
}

// lookUpOrder returns the refs that these spellings may stand for. Completion gives paths from the root, and a shell
// gives them from the user's directory.
func (a Attacher) lookUpOrder(spellings ...string) (refs []string) {
	for _, ref := range spellings {
		switch {
		case path.IsAbs(ref) || strings.HasPrefix(ref, "~/"):
			refs = append(refs, ref)
		case source.IsExplicitPath(ref):
			refs = append(refs, path.Join(a.Subdir, ref))
		default:
			refs = append(refs, ref, path.Join(a.Subdir, ref))
		}
	}
	return slices.Compact(refs)
}

// addFirst takes the first of the refs that exists.
func (n *named) addFirst(ctx context.Context, files *source.Files, refs []string) (err error) {
	for _, ref := range refs {
		var excerpts []source.Excerpt
		excerpts, err = files.Resolve(ctx, ref)
		dir, isDir := errors.AsType[*source.DirError](err)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && excerpts[0].Image != nil: // only the user attaches those
			return fmt.Errorf("it %w", source.ErrNotText)
		case isDir && !path.IsAbs(dir.Path), err == nil && !path.IsAbs(excerpts[0].Path):
			n.refs = append(n.refs, ref)
			return nil
		}
		for _, e := range excerpts {
			n.outside = append(n.outside, event.Attachment{Name: e.Path, Text: e.Text})
		}
		break
	}
	return err
}
