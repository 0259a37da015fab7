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

func (a Attacher) findNamed(ctx context.Context, input Input) (found named) {
	typed := map[string]bool{}
	for _, m := range source.Mentions(a.typed(input.Text)) {
		typed[m.Spellings[0]] = true
	}
	exists := func(dir string) bool { return disk.Exists(a.Root, dir) || disk.Exists(a.Root, a.Subdir, dir) }
	for _, m := range source.Mentions(input.Text) {
		byUser := typed[m.Spellings[0]]
		files := a.Checkout
		if byUser {
			files = a.Anywhere
		}
		err := found.add(ctx, files, a.Subdir, m.Spellings)
		isText := errors.Is(err, fs.ErrNotExist) && !m.NamesFile(exists)
		if err != nil && !isText {
			found.addFault(m.Name(), byUser, err)
		}
	}
	if words := skillMention().FindAllStringSubmatch(source.Prose(a.typed(input.Text)), -1); words != nil {
		skills := a.Checkout.Skills(ctx)
		for _, word := range words {
			if skill, ok := source.FindSkill(skills, word[1]); ok && skill.HasFiles && skill.ForUser {
				found.refs = append(found.refs, "skill:"+skill.Name)
			}
		}
	}
	input.Text = a.typed(input.Text)
	if err := found.addImages(input, a.Home, a.Withheld, a.Root, path.Join(a.Root, a.Subdir)); err != nil {
		found.mistakes = append(found.mistakes, err.Error())
	}
	return found
}

// addFault notes why a mention could not be attached as text, if that is worth saying.
func (n *named) addFault(name string, byUser bool, err error) {
	missing := errors.Is(err, fs.ErrNotExist)
	isImage := !missing && byUser && imagePath().MatchString(`@"`+name+`"`)
	mayBeImportAlias := strings.HasPrefix(name, "/") && path.Ext(name) == ""
	if isImage {
		return
	}
	fault := fmt.Sprintf("cannot attach @%s: %v", name, err)
	withheld := errors.Is(err, source.ErrSecret) || errors.Is(err, source.ErrHidden)
	mayBeNoPath := missing && !source.IsExplicitPath(name)
	if withheld || mayBeNoPath || mayBeImportAlias {
		n.warnings = append(n.warnings, fault)
	} else {
		n.mistakes = append(n.mistakes, fault)
	}
}

// add takes the first spelling that exists. Completion gives paths from the root, and a shell gives them from subdir.
func (n *named) add(ctx context.Context, files *source.Files, subdir string, spellings []string) (err error) {
	var refs []string
	for _, ref := range spellings {
		switch {
		case otherRef().MatchString(ref):
			n.refs = append(n.refs, spellings[len(spellings)-1])
			return nil
		case path.IsAbs(ref) || strings.HasPrefix(ref, "~/"):
			refs = append(refs, ref)
		case source.IsExplicitPath(ref):
			refs = append(refs, path.Join(subdir, ref))
		default:
			refs = append(refs, ref, path.Join(subdir, ref))
		}
	}
	for _, ref := range slices.Compact(refs) {
		var excerpts []source.Excerpt
		excerpts, err = files.Resolve(ctx, ref)
		dir, isDir := errors.AsType[*source.DirError](err)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && excerpts[0].Image != nil: // only the user attaches those, and addImages reads them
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
