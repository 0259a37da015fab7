package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
)

var (
	// mention is @ref or @"a ref with spaces", but not an address.
	mention = lazy.Regexp(`\B[@＠](?:"([^"\n]+)"|([!-~]*[^\s　、。@＠]*))`)
	// Japanese puts no space after a name, so the name may end with its extension, or with its ASCII.
	nameBeforeJapanese = lazy.Regexp(`^(?:.*?\.)?[!-~]+`)
	// otherRef matches a ref that is no path, such as dep:NAME or a URL.
	otherRef = lazy.Regexp(`^(dep|log|skill|https?):`)
	// surePath matches what cannot be a decorator, a scoped package or an import alias.
	surePath = lazy.Regexp(`^(\.\.?|~)/`)
)

// mentions returns the possible spellings of each word that the user may have meant as a ref.
func mentions(request string) (all [][]string) {
	for _, match := range mention().FindAllStringSubmatch(request, -1) {
		var spellings []string
		for _, ref := range []string{match[1], match[2], nameBeforeJapanese().FindString(match[2])} {
			ref = strings.TrimRight(ref, ".,;:!?)/`")
			if ref != "" && !slices.Contains(spellings, ref) {
				spellings = append(spellings, ref)
			}
		}
		isSame := func(other []string) bool { return slices.Equal(other, spellings) }
		if len(spellings) > 0 && !slices.ContainsFunc(all, isSame) {
			all = append(all, spellings)
		}
	}
	return all
}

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
	typed := len(mentions(a.typed(input.Text)))
	for i, spellings := range mentions(input.Text) {
		byUser := i < typed
		files := a.Checkout
		if byUser {
			files = a.Anywhere
		}
		if err := found.add(ctx, files, a.Subdir, spellings); err != nil {
			found.addFault(spellings[len(spellings)-1], byUser, err)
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
	isPlainWord := missing && !strings.ContainsAny(name, "./") // such as @Override
	if isImage || isPlainWord {
		return
	}
	fault := fmt.Sprintf("cannot attach @%s: %v", name, err)
	withheld := errors.Is(err, source.ErrSecret) || errors.Is(err, source.ErrHidden)
	mayBeNoPath := missing && !surePath().MatchString(name)
	mayBeImportAlias := strings.HasPrefix(name, "/") && path.Ext(name) == ""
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
		case surePath().MatchString(ref):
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
